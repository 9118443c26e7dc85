@needs-gh
Feature: Taking a plan to a pull request
  The remote "origin" is a bare repository, and the real gh talks to a stand-in for GitHub.

  Background:
    Given a repository
    And a stand-in for GitHub
    And the remote "origin"
    And the plan:
      """
      # Tidy the shop
      - [ ] Write one
      - [ ] Write two
      """
    And the agent:
      """
      echo "told $(grep -c 'be brief')" > "$PLANLOOM_STEP.txt"
      """

  Scenario: The plan is judged on the target's tip, pushed and opened
    Given I have run `planloom run ../plan.md --test 'ls >> $NOTES/tested' --trust-exit-code`
    And I have committed a new file "mine.txt" as "Mine"
    When I run `planloom pr last --branch tidy --draft --json`
    Then it exits 0
    And its JSON has:
      | /pull_request | {"url": "https://github.com/acme/shop/pull/1", "branch": "tidy"} |
      | /state        | "queued"                                                         |
    And it says "main has 1 commit that origin lacks"
    And the note "tested" says "mine.txt"
    And the history of tidy on the remote reads "Write two, Write one, Mine, Start"
    And GitHub has 1 pull request, a draft into main that is titled "Tidy the shop"
    And GitHub has a pull request from "tidy" whose body holds "The gate passed"
    And the commits on main are "Mine, Start"

  Scenario: Work that fails on the target's tip is not pushed
    Given I have run `planloom run ../plan.md --test 'test ! -e mine.txt -o ! -e 1.txt' --trust-exit-code`
    And I have committed a new file "mine.txt" as "Mine"
    When I run `planloom pr last`
    Then it exits 1
    And the list of the remote's branches reads "main"
    And GitHub has 0 pull requests

  Scenario: After a correction, the same branch and pull request are updated
    Given I have run `planloom run ../plan.md`
    And I have run `planloom pr last --branch tidy`
    When I run `planloom correct last 1 --with 'be brief'`
    Then it says "lacks the latest changes"
    And it says "Next: planloom pr "
    When I have run `planloom pr last`
    Then the history of tidy on the remote reads "Write two, Write one, Start"
    And the remote's "1.txt" on tidy reads "told 1"
    And GitHub has 1 pull request
    And GitHub has a pull request from "tidy" whose body holds "was corrected: be brief"
    When I run `planloom pr last --branch other`
    Then it exits 2
    And it says "a plan has one pull request"

  Scenario: It obeys the approval for Apply, and the plan then lands nowhere by itself
    Given I have run `planloom run ../plan.md --apply --approve apply`, which exits 4
    When I run `planloom pr last --draft`
    Then it exits 4
    And it says " --draft"
    And the list of the remote's branches reads "main"
    When I have run `planloom approve last`
    And I have run `planloom pr last`
    And I have run `planloom worker --drain`
    Then GitHub has 1 pull request
    And the list of the remote's branches says "planloom/tidy-the-shop-"
    And the commits on main are "Start"

  Scenario: Someone else's commit is never overwritten, and the hint takes it in
    Given I have run `planloom run ../plan.md`
    And I have run `planloom pr last --branch tidy`
    And someone else has pushed "theirs.txt" to tidy as "Theirs"
    And I have run `planloom correct last 1 --with 'be brief'`
    When I run `planloom pr last`
    Then it exits 4
    And it says "someone else has pushed"
    And the history of tidy on the remote reads "Theirs, Write two, Write one, Start"
    When I have typed the commands in its hint
    Then the remote's "theirs.txt" on tidy reads "Theirs"
    And the remote's "1.txt" on tidy reads "told 1"
    When I have run `planloom skip last 2`
    And I have run `planloom pr last`
    Then the history of tidy on the remote reads "Tidy the shop, Tidy the shop, Theirs, Write two, Write one, Start"
    And GitHub has 1 pull request

  Scenario: A change that was taken in is not undone later without a word
    Given I have run `planloom run ../plan.md`
    And I have run `planloom pr last --branch tidy`
    And I have committed a new file "mine.txt" as "Mine"
    And I have run `planloom pr last`
    And someone else has pushed "theirs.txt" to tidy as "Theirs"
    When I run `planloom pr last`
    And I have typed the commands in its hint
    And I have run `planloom skip last amend-1`
    And I run `planloom pr last`
    Then it exits 4
    And it says "would undo"
    And the remote's "theirs.txt" on tidy reads "Theirs"

  Scenario: A commit that someone else has dropped from the branch is not put back
    Given I have run `planloom run ../plan.md`
    And I have run `planloom pr last --branch tidy`
    And I have run `git push --quiet --force origin origin/tidy^:refs/heads/tidy`
    When I run `planloom pr last`
    Then it exits 4
    And the history of tidy on the remote reads "Write one, Start"
    When I have typed the commands in its hint
    And I run `planloom correct last 2 --with 'be brief'`
    Then it exits 4
    And it says "planloom checkout"
    When I have run `planloom skip last amend-1`
    And I run `planloom pr last`
    Then it says "would undo"
    And the history of tidy on the remote reads "Write one, Start"

  Scenario: A reviewer who only rewords a commit keeps the wording, and blocks no correction
    Given I have run `planloom run ../plan.md`
    And I have run `planloom pr last --branch tidy`
    And someone else has reworded the last commit of tidy as "Better"
    And I have run `planloom pr last`
    And I have run `planloom correct last 2 --with 'be brief'`
    When I have run `planloom pr last`
    Then the history of tidy on the remote reads "Tidy the shop, Better, Write one, Start"
    And the remote's "2.txt" on tidy reads "told 1"

  Scenario: A conflict with someone else's commit cannot be amended into the plan unresolved
    Given I have run `planloom run ../plan.md`
    And I have run `planloom pr last --branch tidy`
    And someone else has pushed "2.txt" to tidy as "Theirs"
    And I have run `planloom correct last 2 --with 'be brief'`
    When I run `planloom pr last`
    And I type only the first command in its hint
    And I run `planloom amend last`
    Then it exits 2
    And it says "a conflict is still marked in 2.txt"

  Scenario: Work is not called green on a target that lags behind the remote
    Given I have run `planloom run ../plan.md`
    And someone else has pushed "theirs.txt" to main as "Theirs"
    When I run `planloom pr last --branch tidy`
    Then it exits 4
    And it says "git pull origin main"
    And GitHub has 0 pull requests
    When I have run `git pull --quiet ../remote.git main`
    And I have run `planloom pr last --branch tidy`
    Then the history of tidy on the remote reads "Write two, Write one, Theirs, Start"

  Scenario: A commit that is pushed at the last moment is not overwritten either
    Given I have run `planloom run ../plan.md`
    And I have run `planloom pr last --branch tidy`
    And I have run `planloom correct last 1 --with 'be brief'`
    And someone else pushes "theirs.txt" to tidy as "Theirs", just before I push
    When I run `planloom pr last`
    Then it exits 6
    And the history of tidy on the remote reads "Theirs, Write two, Write one, Start"

  Scenario Outline: The branch <branch> is not the plan's to take
    Given I have run `planloom run ../plan.md`
    And I have run `git push --quiet origin main:develop`
    When I run `planloom pr last --branch <branch>`
    Then it exits <code>
    And the history of <branch> on the remote reads "Start"

    Examples:
      | branch  | code |
      | main    | 2    |
      | develop | 4    |

  Scenario Outline: It is killed after <moment>, and a repeat opens no second pull request
    Given I have run `planloom run ../plan.md`
    When I run `planloom pr last --branch tidy`, and it is killed once <program> has done "<words>"
    And I run `planloom pr last --json`
    Then its JSON has:
      | /pull_request/branch | "tidy" |
    And GitHub has 1 pull request

    Examples:
      | moment      | program | words     |
      | the push    | git     | push --no |
      | its opening | gh      | pr create |

  Scenario: A pull request that was closed is not opened a second time
    Given I have run `planloom run ../plan.md`
    And I have run `planloom pr last`
    When the pull request is closed
    And I run `planloom pr last`
    Then it exits 5
    And it says "reopen it"
    And GitHub has 1 pull request

  Scenario: An issue's plan links its issue, and a stranger's words mention nobody
    Given these issues:
      | acme/shop#7 | Mend the till for @boss, fixes #3 | |
    And I have run `planloom issues sync --repo acme/shop --label agent`
    And I have run `planloom resume last`
    When I have run `planloom pr last --branch till`
    Then GitHub has a pull request from "till" whose body holds "Closes acme/shop#7"
    And GitHub has a pull request from "till" whose body holds "@&#8203;boss, fixes #&#8203;3"

  Scenario: With no remote, it says so before any test runs
    Given I have run `planloom run ../plan.md`
    And I have run `git remote remove origin`
    When I run `planloom pr last`
    Then it exits 2
    And it says "no remote"
