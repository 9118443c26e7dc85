Feature: Correcting one decision, and keeping the rest
  The agent writes a file named after its step. It holds "new" if the step's own prompt has a correction.

  Background:
    Given a repository
    And the agent:
      """
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      cat > "$NOTES/prompt-$PLANLOOM_STEP"
      name=$(sed -n '1s/.* //p' "$PLANLOOM_PROMPT_FILE")
      if grep -q '^## Corrections' "$PLANLOOM_PROMPT_FILE"; then echo new; else echo old; fi > "$name"
      [ ! -e "$NOTES/hook" ] || . "$NOTES/hook"
      """
    And the plan:
      """
      - [ ] Write a
      - [ ] Write b
      - [ ] Write c
      - [ ] Write d
        after: 2, 3
      - [ ] Count
        shell: `cat a b c d | grep -c new > count || true`
      - [ ] Write e
        after: none
      """

  Scenario: Correcting step 3 of a 40-step spec-kit plan calls the agent once
    Given a committed spec-kit plan "tasks.md" of 40 steps, each of which names a file
    And I have run `planloom run tasks.md --test 'test -e T040.txt' --trust-exit-code --no-preflight`
    And I count the agent's calls from here
    When I run `planloom correct last T003 --with 'use argon2, not bcrypt' --json`
    Then it exits 0
    And its JSON has:
      | /state        | "queued"         |
      | /gate/verdict | "passed"         |
      | /rerun        | ["T003"]         |
      | /kept         | ["T001", "T002"] |
      | /replayed/36  | "T040"           |
    And the agent was called for step T003
    And the prompt of step T003 says "argon2" on 1 line
    When I have run `planloom apply last`
    Then of the steps' files, only "T003.txt" holds "new"
    And the file "tasks.md" says "[x]" on 40 lines

  Scenario Outline: <flags> is foreseen and then done
    Given I have run `planloom run ../plan.md`
    And I remember the plan's log
    When I run `planloom correct last <flags> --dry-run --json`
    Then its JSON has:
      | /rerun    | <rerun>    |
      | /replayed | <replayed> |
      | /kept     | <kept>     |
    And the plan's log is as it was
    When I run `planloom correct last <flags> --json`
    Then it exits 0
    And its JSON has:
      | /rerun    | <rerun>    |
      | /replayed | <replayed> |
      | /kept     | <kept>     |

    Examples:
      | flags                       | rerun                | replayed        | kept                      |
      | 2 --with argon2             | ["2", "4", "5"]      | ["3"]           | ["1", "6"]                |
      | 1 --with argon2             | ["1", "5"]           | ["2", "3", "4"] | ["6"]                     |
      | 2 --with argon2 --rerun-all | ["2", "3", "4", "5"] | []              | ["1", "6"]                |
      | 5 --shell 'echo 9 > count'  | ["5"]                | []              | ["1", "2", "3", "4", "6"] |

  Scenario: A dependent is shown its earlier diff and what was corrected, and the old work stays readable
    Given I have run `planloom run ../plan.md`
    And I have run `planloom correct last 2 --with argon2`
    Then the prompt of step 4 says "Step 2 (Write b): argon2" on 1 line
    And the prompt of step 4 has the line "+old" once
    And the diff of attempt 1 of step 2 ends with the line "+old"
    And the diff of step 2 ends with the line "+new"
    When I run `planloom explain last 2`
    Then it says "superseded; it was: Write b"
    And it says "step 2 was corrected: argon2"
    And it says "declared to need it: 4"

  Scenario: A re-run that makes the same change disturbs nothing
    Given the agent also runs `echo old > $name`
    And I have run `planloom run ../plan.md`
    When I run `planloom correct last 2 --with argon2 --json`
    Then its JSON has:
      | /rerun    | ["2"] |
      | /replayed | []    |

  Scenario Outline: A replay is run after all if <what>
    Given the plan:
      """
      - [ ] Write a
      - [ ] Write <file>
        check: `<check>`
      """
    And the agent also runs `[ $PLANLOOM_STEP = 1 ] || { cp a seen; echo mine >> $name; }`
    And I have run `planloom run ../plan.md`
    When I run `planloom correct last 1 --with argon2 --json`
    Then it exits 0
    And its steps are "done x2, done x2"
    And it says "step 2 runs again: when it was replayed, <why>"

    Examples:
      | what            | file | check      | why                         |
      | it conflicts    | a    | true       | its changes conflicted in a |
      | its check fails | b    | cmp a seen | the check                   |

  Scenario: The old verdict lapses, and a correction never applies
    Given I have run `planloom run ../plan.md --test '! grep new a' --trust-exit-code --repairs 0 --no-preflight`
    When I run `planloom correct last 1 --with argon2`
    Then it exits 1
    When I run `planloom apply last`
    Then it exits 5

  Scenario: A blocked step gets its answer
    Given the agent also runs `grep -q new $name || [ $name != b ] || echo "BLOCKED: which hash?"`
    When I run `planloom run ../plan.md --apply`
    Then it exits 4
    And it says " 2 --with TEXT"
    When I run `planloom correct last 2 --with argon2 --json`
    Then it exits 0
    And its steps are "done x1, done x2, done x1, done x1, done x1, done x1"
    And my checkout holds "log.txt"

  Scenario: A correction survives a crash, and so does --rerun-all
    Given I have run `planloom run ../plan.md`
    And the agent also runs `rm $NOTES/hook; touch $NOTES/begun; sleep 1000`
    And `planloom correct last 2 --with argon2 --rerun-all` is running
    When in time there is a note "begun"
    And it is sent SIGKILL
    And it has ended
    And I run `planloom resume last --apply --json`
    Then its steps are "done x1, done x3, done x2, done x2, done x2, done x1"
    And the file "b" reads "new"
    And the file "count" reads "1"

  Scenario Outline: <command> is refused
    Given I have run `planloom run ../plan.md <flag>`
    When I run `planloom <command>`
    Then it exits <code>
    And it says "<words>"

    Examples:
      | flag    | command                          | code | words             |
      | --apply | correct last 2 --with x          | 5    | planloom rollback |
      | --apply | revise last ../plan.md --dry-run | 5    | planloom rollback |
      |         | correct last 9 --with x          | 5    | no step 9         |
      |         | correct last 2 --with ' '        | 2    | guidance is empty |
      |         | correct last 2                   | 2    | --with            |

  Scenario: A finished read-only plan can be corrected
    Given I have run `planloom run ../plan.md --read-only`
    When I run `planloom correct last 6 --with again --json`
    Then its JSON has:
      | /state | "complete" |
      | /rerun | ["6"]      |

  Scenario: A revision runs new and changed steps, drops removed ones, and knows a step whose key has moved
    Given the plan:
      """
      - [ ] Write a
      - [ ] Write b
      - [ ] Write c
      - [ ] Write d
      """
    And I have run `planloom run ../plan.md`
    And I have run `planloom correct last 3 --with argon2`
    And I count the agent's calls from here
    And the plan:
      """
      - [ ] Write x
      - [ ] Write y
      - [x] Write a
      - [ ] Write c
      - [ ] Write d
        with more care
      """
    When I run `planloom revise last ../plan.md --json`
    Then it exits 0
    And its JSON has:
      | /rerun    | ["1", "2", "5"] |
      | /replayed | ["3", "4"]      |
    And the agent was called for steps 1, 2 and 5
    And the diff of attempt 1 of step 4 matches the snapshot "diff_of_a_moved_step_before_its_correction"
    And the diff of step 4 matches the snapshot "diff_of_a_moved_step"
    When I have run `planloom apply last`
    Then my checkout holds "a, c, d, log.txt, x, y"

  Scenario: A step that a revision changes keeps its corrections
    Given I have run `planloom run ../plan.md`
    And I have run `planloom correct last 2 --with argon2`
    And I have replaced "Write b" with "Write b." in "../plan.md"
    When I run `planloom revise last ../plan.md`
    Then it says "step 2 has changed, and keeps its corrections"
    And the diff of step 2 ends with the line "+new"

  Scenario: A step that a revision removes stays readable
    Given I have run `planloom run ../plan.md`
    And I have cut "../plan.md" off at "Write e"
    And I have run `planloom revise last ../plan.md`
    Then the explanation of step 6 starts with the line "Step 6: Write e [dropped from the plan]"
    And the diff of step 6 shows "b/e" on 2 lines
    But the plan's diff does not show "b/e"
