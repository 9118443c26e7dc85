Feature: Plans that people already have

  Background:
    Given a repository

  Scenario: Finished steps are ticked, an agent's own edits to the plan are dropped, and a second run redoes nothing
    Given the committed file "specs/tasks.md":
      """
      - [ ] T001 Write one
      - [ ] T002 Think it over
      - [ ] T003 Look
        shell: `true`
      """
    And the agent:
      """
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      echo '- [ ] T999 Mine' >> specs/tasks.md
      [ "$PLANLOOM_STEP" = T002 ] && exec echo 'NO CHANGE: I only thought'
      touch one
      """
    When I run `planloom run tasks.md --apply` in the folder "specs"
    Then it exits 0
    And the file "specs/tasks.md" matches the snapshot "ticked_plan"
    And the newest commits on main are "Tick the finished steps in specs/tasks.md, Write one"
    When I run `planloom run specs/tasks.md --apply`
    Then it exits 1
    And the agent was called for steps T001, T002 and T002

  Scenario: Ticks alone are no change, even after steps that undo each other
    Given the committed file "plan.md":
      """
      - [ ] Make
        shell: `touch a`
      - [ ] Unmake
        shell: `rm a`
      """
    When I run `planloom run plan.md --apply`
    Then it exits 1
    And it says "changed nothing"

  Scenario: A plan with uncommitted edits is not ticked, so it is not in Apply's way
    Given the committed file "plan.md":
      """
      - [ ] Write
        shell: `touch a`
      """
    And I have added the line "A note" to "plan.md"
    When I run `planloom run plan.md --apply`
    Then it exits 0
    And it says "will not be ticked"

  Scenario: Sibling documents and context are kept as they were, committed or not
    Given the file "specs/tasks.md":
      """
      - [ ] T001 Read them
      """
    And I have written "spec" to "specs/spec.md"
    And I have written "api" to "specs/contracts/api.yaml"
    And I have written "tone" to "../style.txt"
    And the agent:
      """
      sed -n 's/^- \(.*\/context\/.*\)/\1/p' | xargs cat > seen
      """
    When I have run `planloom new specs/tasks.md --context ../style.txt --apply`
    And I have deleted "specs, ../style.txt"
    And I run `planloom resume last`
    Then the file "seen" reads "api, spec, tone"

  Scenario Outline: An invariant with <means> fails the attempt that breaks it
    Given the plan:
      """
      ## Invariants
      - The log is left alone
        <line>
      ## Steps
      - [ ] Write
      """
    And the agent:
      """
      cat > "$NOTES/prompt"; touch made
      if [ "$PLANLOOM_ATTEMPT" = 1 ]; then echo spoilt > log.txt; else echo start > log.txt; fi
      """
    When I run `planloom run ../plan.md --invariant 'Be kind' --apply --json`
    Then its steps are "done x2"
    And it says "invariants: 1 checked, 1 only stated"
    And the file "log.txt" reads "start"
    And the agent's last prompt says "<told>"

    Examples:
      | means   | line                        | told                  |
      | a glob  | protect: `*.txt`            | against the invariant |
      | a check | check: `grep start log.txt` | exited with code 1    |

  Scenario: An invariant may be nothing but its glob
    Given the plan:
      """
      Spoil the log
      """
    When I run `planloom run ../plan.md --invariant 'protect: `log.txt`' --agent-cmd 'echo b >> log.txt' --retries 0`
    Then it says "it changed log.txt, against the invariant"

  Scenario: The project's own invariants are enforced too
    Given the file "planloom.toml":
      """
      invariant = ["Keep the docs\nprotect: `docs/`"]
      """
    And the plan:
      """
      Write
        shell: `mkdir docs; touch docs/a`
      """
    When I run `planloom run ../plan.md --retries 0`
    Then it exits 1
    And it says "it changed docs/a, against the invariant"

  Scenario: A strategist is asked again after a bad answer, and its commands wait for approval
    Given the plan:
      """
      Greet the reader
      """
    And the agent:
      """
      cat > "$NOTES/prompt-$PLANLOOM_STEP-$PLANLOOM_ATTEMPT"
      touch "by-$PLANLOOM_STEP"
      [ "$PLANLOOM_STEP" = strategize ] || exit 0
      [ "$PLANLOOM_ATTEMPT" = 2 ] || { echo '{"steps": [{"key": "a", "title": "A", "rationale": "", "after": ["z"]}]}'; exit; }
      echo "I read $(cat log.txt)."
      echo '{"steps": [{"key": "a", "title": "Greet", "rationale": "it is short", "alternatives": ["a banner"], "checks": ["touch $NOTES/checked"]}]}'
      """
    When I have run `planloom run ../plan.md --strategist --apply`, which exits 4
    And I run `planloom resume last --json`
    Then it exits 4
    And its steps are "pending x0"
    And it says "touch $NOTES/checked"
    And the prompt of attempt 2 of step strategize says "depends on z"
    And there is no note "checked"
    When I have run `planloom approve last`
    And I have run `planloom approve last`
    And I have run `planloom resume last`
    And I run `planloom tree last`
    Then it exits 0
    And it says "not: a banner"
    And there is a note "checked"
    And my checkout holds "by-a, log.txt"

  @needs-bwrap
  Scenario: Init finds the test command, and overwrites nothing
    Given I have created "go.mod"
    When I run `planloom init --json`
    Then its JSON has:
      | /test | "go test ./..." |
    When I have added the line "jobs = 3" to "planloom.toml"
    And I run `planloom init`
    Then it exits 2
    And the file "planloom.toml" matches the snapshot "settings_that_init_wrote"

  Scenario Outline: Doctor finds <what>
    When I run `planloom doctor <flags> --json`
    Then it exits <code>
    And its JSON has:
      | /checks/0/ok       | true    |
      | /checks/<check>/ok | <ok>    |
      | <field>            | <error> |

    Examples:
      | what                       | flags                         | code | check | ok    | field       | error               |
      | nothing wrong              | --test true --trust-exit-code | 0    | 4     | true  | /error      | null                |
      | a store that is not one    | --store log.txt               | 6    | 1     | false | /error/kind | "store"             |
      | an agent that is missing   | --agent-cmd no-such-agent     | 6    | 3     | false | /error/kind | "environment"       |
      | tests that measure nothing | --test true                   | 3    | 4     | false | /error/kind | "could_not_measure" |
