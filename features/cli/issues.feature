@needs-gh
Feature: Plans that come from GitHub issues

  Background:
    Given a repository
    And a stand-in for GitHub
    And the agent:
      """
      cat >> $NOTES/prompts
      while test -e $NOTES/hold; do sleep 0.05; done
      test ! -e $NOTES/fail && echo $PLANLOOM_STEP >> work.txt
      """
    And these issues:
      | acme/shop#1 | Mend the till | 60 minutes ago |

  Scenario: Each open issue with the label gets a plan, over pages and repositories
    Given these issues:
      | acme/shop#2 | A pull request | pull       |
      | acme/shop#3 | Not for agents | unlabelled |
      | acme/shop#4 | Long done      | closed     |
      | acme/shop#5 | On page two    |            |
      | acme/yard#1 | Sweep the yard |            |
    When I run `GH_FORCE_TTY=1 CLICOLOR_FORCE=1 planloom issues sync --repo acme/shop --repo acme/yard --label agent --json`
    Then it exits 0
    And its JSON has:
      | /sessions/1/repo    | "acme/shop" |
      | /sessions/1/issue   | 5           |
      | /sessions/1/created | true        |
    And GitHub was asked for "acme/shop open, acme/shop open page 2, acme/yard open"
    And the titles of the plans are "Sweep the yard, On page two, Mend the till"
    And 3 plans are queued
    And there is no note "prompts"

  Scenario: There is never a second plan
    When I have run these at once:
      | planloom issues sync --repo acme/shop --label agent --retries 1 |
      | planloom issues sync --repo acme/shop --label agent --retries 2 |
      | planloom issues sync --repo acme/shop --label agent --retries 3 |
    And these issues change:
      | acme/shop#1 | Mend both tills |  |
    And I have run `planloom cancel last`
    And the cache of issues is lost
    And I run `planloom issues sync --repo ACME/Shop --repo acme/shop --label bug --jobs 2 --json`
    Then it exits 0
    And its JSON has:
      | /sessions/0/created | false |
    And there is 1 plan

  Scenario: A checklist gives the steps, and each is told the whole issue
    Given acme/shop#1 says:
      """
      The drawer sticks.
      ## Step 1: open it to see
      ## To do
      - [x] 1. Find the key
      - [ ] 2. Free the drawer
        - [ ] Oil the rails
      - [ ] Test the bell
      """
    And I have run `planloom issues sync --repo acme/shop --label agent`
    When I run `planloom resume last --json`
    Then its steps are "skipped x0, done x1, done x1"
    And the text of all prompts says "The drawer sticks" on 2 lines
    And the text of all prompts says "Issue acme/shop#1: Mend the till" on 2 lines

  Scenario: A checkbox in indented code is no step, and one in a nested list is
    Given acme/shop#1 says:
      """
      This list is drawn wrongly:

          - Fruit
            - [ ] Apples

      1. [ ] Mend the lists
          - [ ] Draw the box

                - [ ] Pears
          - [ ] Draw the tick
                check: `true`
      """
    When I have run `planloom issues sync --repo acme/shop --label agent`
    And I run `planloom strategize last`
    And I run `planloom tree last`
    Then it says "1 Draw the box"
    And it says "2 Draw the tick"
    And it says "check: true"
    And it does not say "Apples"
    And it does not say "Pears"

  Scenario Outline: An issue with <what> is one step
    Given acme/shop#1 says:
      """
      <first>
      <second>
      The drawer sticks.
      """
    And I have run `planloom issues sync --repo acme/shop --label agent`
    When I run `planloom resume last --json`
    Then its steps are "done x1"
    And the text of all prompts has the line "# Step 1: Mend the till…" once
    And the text of all prompts says "The drawer sticks" on 1 line

    Examples:
      | what               | first                             | second        |
      | plain lines        | - It is slow                      | - It is loud  |
      | only ticked boxes  | - [x] I have searched             | - [x] I agree |
      | Task Master's JSON | {"tasks": [{"id": 1}, {"id": 2}]} |               |

  Scenario: A checklist that cannot be read is refused, and stops no other issue
    Given acme/shop#1 says:
      """
      - [ ] Hen
        after: 2
      - [ ] Egg
      """
    And these issues:
      | acme/shop#2 | Sweep |  |
    When I run `planloom issues sync --repo acme/shop --label agent`
    Then it exits 2
    And it says "its checklist cannot be read"
    And there is 1 plan
    When I run `planloom issues sync --repo acme/shop --label agent --format task`
    Then it exits 0
    And there are 2 plans

  Scenario: A stranger's text runs no command unapproved, chooses no program and drives no terminal
    Given acme/shop#1 says:
      """
      It prints \u001b[31m and \\u001c, as ␛[2J does.
      - [ ] Run ␛[2J this
        shell: `touch $NOTES/shell`
      - [ ] Then this
        agent: `no-such-agent`
        model: `dear`
        check: `touch $NOTES/check`
      """
    When I run `planloom issues sync --repo acme/shop --label agent`
    Then it exits 0
    When I have run `planloom issues restart`
    Then one of those commands said "step 2 may not choose its agent or model"
    And in time `planloom list --state waiting` says "Mend"
    When I run `planloom issues restart --json`
    Then the choices are:
      | acme/shop#1 | keep | waits for a person |
    And there is no note "shell"
    And there is no note "check"
    And the plan's status holds no escape character
    When I have run `planloom approve last`
    And I have run `planloom issues restart`
    Then in time there is a note "shell"
    And in time there is a note "check"
    And in time `planloom issues restart` says "ready to apply"

  Scenario Outline: Misuse creates nothing: <says>
    Given <before>
    When I run `planloom issues sync --repo <repo> --label agent --json`
    Then it exits 2
    And it says "<says>"
    And there are no plans

    Examples:
      | before                       | repo           | says            |
      | I have no settings of my own | acme/shop      | no agent is set |
      | I change nothing             | acme/../secret | OWNER/NAME      |

  Scenario: The cache asks for changes with an overlap, and for everything daily or when told to
    Given I have run `planloom issues sync --repo acme/shop --label agent`
    Then GitHub was asked for "acme/shop open"
    When these issues change:
      | acme/shop#1 | Mend the till      | closed         |
      | acme/shop#2 | Within the overlap | 3 minutes ago  |
      | acme/shop#3 | Before the overlap | 10 minutes ago |
    And I run `planloom issues sync --repo acme/shop --label agent`
    Then it says "Within the overlap"
    But it does not say "Before the overlap"
    And it does not say "Mend the till"
    And GitHub was asked for "acme/shop all since"
    When the cache was fully listed 23 hours ago
    And I run `planloom issues restart --dry-run`
    Then GitHub was asked for "acme/shop all since"
    When the cache was fully listed 25 hours ago
    And I run `planloom issues sync --repo acme/shop --label agent`
    Then it says "Before the overlap"
    And GitHub was asked for "acme/shop open, acme/shop#1"
    When I have run `planloom issues sync --repo acme/shop --label agent --refresh`
    And I run `planloom issues restart --dry-run --refresh`
    Then GitHub was asked for "acme/shop open, acme/shop#1, acme/shop open, acme/shop#1"

  Scenario: An unchanged issue is not fetched for a plan that has ended
    Given I have run `planloom issues sync --repo acme/shop --label agent`
    And I have run `planloom cancel last`
    When I have run `planloom issues restart --dry-run`
    Then GitHub was asked for "acme/shop open, acme/shop all since"

  Scenario: With no sessions nothing is fetched
    When I run `planloom issues restart --refresh --json`
    Then it exits 0
    And its JSON has:
      | /sessions | [] |
    And GitHub was asked for ""

  Scenario: Issues that the listing omits are fetched, and those that have ended are skipped
    Given these issues:
      | acme/shop#2 | Deleted  | 60 minutes ago |
      | acme/shop#3 | Hidden   | 60 minutes ago |
      | acme/yard#1 | Moved    | 60 minutes ago |
      | acme/yard#2 | Unmarked | 60 minutes ago |
    And I have run `planloom issues sync --repo acme/shop --repo acme/yard --label agent`
    Then GitHub was asked for "acme/shop open, acme/yard open"
    When these issues change:
      | acme/shop#1 | Mend the till | closed, 60 minutes ago     |
      | acme/yard#2 | Unmarked      | unlabelled, 60 minutes ago |
      | acme/barn#8 | Moved         |                            |
    And acme/shop#2 answers 410
    And acme/shop#3 answers 404
    And acme/yard#1 answers 301 with acme/barn#8
    And I run `planloom issues restart --dry-run --json`
    Then the choices are:
      | acme/shop#1 | skip    | closed; its work is kept |
      | acme/shop#2 | skip    | deleted                  |
      | acme/shop#3 | skip    | deleted                  |
      | acme/yard#1 | restart | queued                   |
      | acme/yard#2 | restart | queued                   |
    And GitHub was asked for "acme/shop all since, acme/shop#1, acme/shop#2, acme/shop#3, acme/yard all since, acme/yard#1, acme/barn#8, acme/yard#2"
    And `planloom list --state queued` says "strategize" on 5 lines

  Scenario Outline: When <what> the state is unknown, and the cache is named as stale
    Given I have run `planloom issues sync --repo acme/shop --label agent`
    When the cache was listed 3 hours ago
    And <fault>
    And I run `planloom issues restart --refresh --json`
    Then it exits 0
    And the choices are:
      | acme/shop#1 | keep | unknown: <cause> |
    And it says "the cache is stale, 3 hours old"
    When I run `planloom issues sync --repo acme/shop --label agent`
    Then it exits 6
    And it says "the cache is stale, 3 hours old"
    And `planloom list --state queued` says "strategize" on 1 line

    Examples:
      | what                     | fault                    | cause                                           |
      | the server is down       | GitHub cannot be reached | GitHub cannot be reached                        |
      | the rate limit is spent  | acme/shop answers 403    | GitHub's rate limit is reached until 2033-05-18 |
      | requests come too fast   | acme/shop answers 429    | GitHub's rate limit is reached                  |
      | the repository is hidden | acme/shop answers 404    | GitHub answered 404                             |

  Scenario: One failure stops no other repository or issue, but a rate limit ends the asking
    Given these issues:
      | acme/shop#2 | Two   | 60 minutes ago |
      | acme/shop#3 | Three | 60 minutes ago |
      | acme/shop#4 | Four  | 60 minutes ago |
    And acme/barn answers 500
    When I run `planloom issues sync --repo acme/barn --repo acme/shop --label agent --json`
    Then it exits 6
    And it says "acme/barn: GitHub answered 500: No; nothing is cached yet"
    And GitHub was asked for "acme/barn open, acme/shop open, acme/shop open page 2"
    When acme/shop#1 answers 500
    And acme/shop#3 answers 429
    And I run `planloom issues restart --dry-run --json`
    Then the choices are:
      | acme/shop#1 | keep    | unknown    |
      | acme/shop#2 | restart | queued     |
      | acme/shop#3 | keep    | rate limit |
      | acme/shop#4 | keep    | rate limit |
    And GitHub was asked for "acme/shop all since, acme/shop#1, acme/shop#2, acme/shop#3"

  Scenario: The cap counts the plans that are running, even for two restarts at once
    Given these issues:
      | acme/shop#2 | Two   |  |
      | acme/shop#3 | Three |  |
      | acme/shop#4 | Four  |  |
    And I have left the note "hold"
    And I have run `planloom issues sync --repo acme/shop --label agent`
    When I have run these at once:
      | planloom issues restart |
      | planloom issues restart |
    And I run `planloom issues restart --json`
    And I have removed the note "hold"
    Then the choices are:
      | acme/shop#1 | keep | running  |
      | acme/shop#2 | keep | running  |
      | acme/shop#3 | keep | running  |
      | acme/shop#4 | keep | cap of 3 |
    And in time `planloom issues restart --cap 1` says "ready to apply" on 4 lines

  Scenario: An interrupted plan is carried on, and an errored one only when that is asked for
    Given I have left the note "hold"
    And I have left the note "fail"
    And I have run `planloom issues sync --repo acme/shop --label agent --retries 0`
    And `planloom resume last` is running
    When in time there is a note "prompts"
    And it is sent SIGKILL
    And it has ended
    And I have removed the note "hold"
    And I run `planloom issues restart --json`
    Then the choices are:
      | acme/shop#1 | restart | interrupted |
    And in time `planloom issues restart` says "keep …the plan has errored" on 1 line
    When I have removed the note "fail"
    And I run `planloom issues restart --errored --json`
    Then the choices are:
      | acme/shop#1 | restart | errored |
    And in time `planloom issues restart` says "ready to apply"

  Scenario: The way back is a branch, and a pull request with the report as its body
    Given I have run `planloom issues sync --repo acme/shop --label agent --test 'test -e work.txt' --trust-exit-code --no-preflight`
    When I run `planloom apply last --into early`
    Then it exits 5
    When I have run `planloom resume last`
    And I run `planloom apply last --into issue-1`
    Then it exits 0
    And the commits on issue-1 are "Mend the till, Start"
    And the commits on main are "Start"
    And there is no branch early
    And my checkout holds "log.txt"
    When I have piped the plan's report into `gh pr create --repo acme/shop --head issue-1 --title 'Mend the till' --body-file -`
    Then GitHub has a pull request from "issue-1" whose body holds "Mend the till"
    When I run `planloom issues restart --json`
    Then the choices are:
      | acme/shop#1 | keep | applied |
