Feature: Running a plan
  Steps run in worktrees of their own, and the checkout changes only in Apply.

  Background:
    Given a repository

  Scenario: The demo takes a real plan through a review and a correction to Apply
    When I run `planloom demo ../demo --json`
    Then it exits 0
    And its steps are "done x1, done x2, done x1, done x1, done x3, done x2"
    And it says "The crate also counts lines"
    And it says "planloom correct last 5"
    And its JSON has:
      | /state        | "applied" |
      | /gate/verdict | "passed"  |
    And main in the folder "../demo" has 7 commits

  Scenario: Without cargo the demo says so, and makes nothing
    When I run `planloom demo ../demo` with no other program on PATH
    Then it exits 6
    And it says "cargo is not on PATH"
    And there is no file "../demo"

  Scenario: Run stops ahead of Apply, and says that nothing was tested
    Given the plan:
      """
      - [x] Already done
      - [ ] Write it
        shell: `echo one > one.txt`
      - [ ] Look at it
        shell: `cat one.txt`
      """
    When I run `planloom run ../plan.md --json`
    Then it exits 0
    And its steps are "skipped x0, done x1, done x1"
    And its JSON has:
      | /phase              | "apply"  |
      | /state              | "queued" |
      | /gate               | null     |
      | /error              | null     |
      | /steps/2/depends_on | ["2"]    |
    And it says "nothing was tested"
    And it says "changed nothing: step 3"
    And it says "Next: planloom apply "
    And my checkout is clean
    And the commits on main are "Start"
    When I have applied the plan's diff with git
    Then the file "one.txt" reads "one"

  Scenario: A plan goes a phase at a time, and only in order
    Given a plan whose step "Write it" runs `echo one > one.txt`, given to `planloom new -` on stdin
    When I run `planloom execute last --json`
    Then it exits 5
    And it says "not in Execute phase"
    When I have run `planloom strategize last`
    And I have run `planloom execute last`
    And I have run `planloom apply last`
    And I run `planloom apply last`
    Then it exits 0
    And the commits on main are "Write it, Start"

  Scenario: A retry that starts from a clean tree is told how the last attempt failed
    Given the plan:
      """
      ## Invariants
      - Keep the tone polite
      ## Steps
      - [ ] Write the greeting
        check: `grep hello greeting.txt || { echo "no hello in $(cat greeting.txt)"; false; }`
      """
    And the agent:
      """
      cat > "$NOTES/prompt-$PLANLOOM_STEP-$PLANLOOM_ATTEMPT"
      cmp "$PLANLOOM_PROMPT_FILE" "$NOTES/prompt-$PLANLOOM_STEP-$PLANLOOM_ATTEMPT" || exit 1
      if [ "$PLANLOOM_ATTEMPT" = 1 ]; then echo oi; else echo hello; fi >> greeting.txt
      """
    When I run `planloom run ../plan.md --retry-from clean --apply --invariant 'Be brief' --json`
    Then its steps are "done x2"
    And the file "greeting.txt" reads "hello"
    And the prompt of attempt 2 of step 1 has the lines "no hello in oi, +oi", once each and in that order
    And the prompt of attempt 1 of step 1 has the lines "- Keep the tone polite, - Be brief", once each and in that order
    And the prompt of attempt 1 of step 1 says "polite" on 1 line
    And the prompt of attempt 1 of step 1 says "brief" on 1 line

  Scenario Outline: Steps that do not depend on a stuck one carry on
    Given the plan:
      """
      - [ ] Get stuck
      - [ ] Build on it
        shell: `touch built`
      - [ ] Work apart
        after: none
        shell: `touch apart`
      """
    And the agent:
      """
      [ -e "$NOTES/cleared" ] && exec echo 'NO CHANGE: it has cleared'
      <trouble>
      """
    When I run `planloom run ../plan.md --retries 1 --timeout <timeout> --json`
    Then it exits <code>
    And its steps are "<first>, pending x0, done x1"
    And it says "planloom resume "
    When I have left the note "cleared"
    And I run `planloom resume last --timeout 1m --apply`
    Then it exits 0
    And my checkout holds "apart, built, log.txt"

    Examples:
      | trouble                    | timeout | code | first      |
      | exit 3                     | 1m      | 1    | failed x2  |
      | sleep 600                  | 3s      | 1    | failed x2  |
      | no-such-agent              | 1m      | 6    | failed x1  |
      | echo 'BLOCKED: which key?' | 1m      | 4    | blocked x1 |

  Scenario: Independent steps run side by side
    Given the plan:
      """
      - [ ] Left
        shell: `touch left "$NOTES/left"; until [ -e "$NOTES/right" ]; do sleep 0.05; done`
      - [ ] Right
        after: none
        shell: `touch right "$NOTES/right"; until [ -e "$NOTES/left" ]; do sleep 0.05; done`
      """
    When I run `planloom run ../plan.md --jobs 2 --retries 0 --timeout 1m --apply`
    Then it exits 0
    And my checkout holds "left, log.txt, right"

  Scenario Outline: Of two steps that conflict, the later runs again and spends no retry
    Given the plan:
      """
      - [ ] First
        shell: `sleep 0.3; echo first >> log.txt`
      - [ ] Second
        after: none
        shell: `echo second >> log.txt`
      - [ ] Count
        after: 1, 2
        shell: `grep -c . log.txt > count.txt`
      """
    When I run `planloom run ../plan.md --jobs <jobs> --retries 0 --apply --json`
    Then its steps are "done x1, done x2, done x1"
    And its JSON has:
      | /steps/1/depends_on | ["1"] |
    And the file "log.txt" reads "start, first, second"
    And the file "count.txt" reads "3"

    Examples:
      | jobs |
      | 1    |
      | 4    |

  Scenario: A read-only plan keeps its output and discards its changes
    Given the plan:
      """
      - [ ] Scribble
        shell: `echo scribble > log.txt`
      - [ ] Read
        shell: `cat log.txt`
      """
    When I run `planloom run ../plan.md --read-only --apply --json`
    Then it exits 0
    And its JSON has:
      | /state                 | "complete" |
      | /steps/1/output/stdout | "start\\n" |
    And the plan's diff is empty
    And my checkout is clean
    And the commits on main are "Start"

  @needs-ps
  Scenario: A running plan can be read and cancelled, but not driven twice
    Given the plan:
      """
      - [ ] Wait
        shell: `echo waiting; echo $$ > "$NOTES/pid"; sleep 600`
      """
    And `planloom run ../plan.md --json` is running
    And in time the log of step 1 has the line "waiting"
    And in time the note "pid" is written
    When I run `planloom resume last`
    Then it exits 5
    And it says "is being driven by process "
    When I run `planloom cancel last`
    Then it exits 0
    And it has ended
    And its JSON has:
      | /state | "cancelled" |
    And in time the processes in the note "pid" have ended

  Scenario: Flags override the project's settings, which override the user's
    Given the plan:
      """
      Fail
      """
    And the agent:
      """
      exit 1
      """
    And the file "planloom.toml":
      """
      retries = 1
      """
    When I run `planloom run ../plan.md --json`
    Then its steps are "failed x2"
    When I have written "retries = 7" to "planloom.toml"
    And I run `planloom resume last --json`
    Then its steps are "failed x4"
    When I run `planloom run ../plan.md --retries 0 --json`
    Then its steps are "failed x1"

  Scenario: A title is only ever text
    Given I have written "$(touch pwned) ␛[2J--amend\n  shell: `touch a`" to "../plan.md"
    And I have run `planloom run ../plan.md --apply`
    When I run `planloom tree last`
    Then it says "$(touch pwned) \u{1b}[2J--amend"
    And my checkout holds "a, log.txt"

  @needs-tmux
  Scenario: On a terminal, a running step has a live line with its attempt and its time
    Given the plan:
      """
      - [ ] Take a while
        shell: `touch a; until [ -e "$NOTES/seen" ]; do sleep 0.05; done`
      """
    And I have started `planloom run ../plan.md --timeout 1m --retries 0` in a terminal
    Then in time the terminal counts the seconds beside "step 1 started (attempt 1): Take a while"
    When I have left the note "seen"
    Then in time the plan's status says "ready to apply"
