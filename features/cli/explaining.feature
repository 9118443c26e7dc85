Feature: Reading what happened

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Flaky <b>"one"</b> | [x](y)
        shell: `test $PLANLOOM_ATTEMPT = 2 && printf 'a\nb\n' > one && echo made one`
      - [ ] Idle
        shell: `true`
      - [ ] Broken
        after: 1
        shell: `false`
      """

  Scenario: The report puts what needs attention first
    Given I have run `planloom run ../plan.md --retries 1 --retry-delay 1ms`, which stops short
    When I run `planloom report last`
    Then it exits 0
    And the output matches the snapshot "report_of_a_failed_plan"
    And it says "| done, 2 attempts | made one | 1 file, +2 -0 |"
    And it does not say "<b>"

  Scenario: The report gives each step's cost, and the verdict
    Given agents that replay `denied touch 1.txt`
    And the plan:
      """
      - [ ] One
      """
    And I have run `planloom run ../plan.md --agent claude --test true --no-preflight`, which stops short
    When I run `planloom report last`
    Then it says "Step 1 (One) was denied"
    And it says "2000 tokens in, 100 out, $0.0100 |"
    And it says "| COULD NOT MEASURE |"
    When I run `planloom correct last 1 --with again --dry-run`
    Then it says "2000 tokens in, 100 out, $0.0100)"

  Scenario: Explain tells each attempt and why it ended
    Given I have run `planloom run ../plan.md --retries 1 --retry-delay 1ms`, which stops short
    When I run `planloom explain last 1 --json`
    Then its JSON has:
      | /attempts/0/ending  | "failed"                                     |
      | /attempts/1/ending  | "done"                                       |
      | /attempts/1/message | null                                         |
      | /attempts/1/changed | {"files": ["one"], "added": 2, "removed": 0} |
      | /dependents         | ["2", "3"]                                   |
    And it says "attempt 1: failed: `test"
    And the explanation of step 3 has the line "…the results of 1" once

  Scenario: The tree can be drawn by Mermaid, where a title is only text
    Given I have run `planloom new ../plan.md`
    And I have run `planloom strategize last`
    When I run `planloom tree last --format mermaid`
    Then it exits 0
    And the output matches the snapshot "tree_for_mermaid"

  Scenario: The log is followed while the plan runs, and no longer
    Given the plan:
      """
      Wait
        shell: `echo begun; until test -e $NOTES/go; do sleep 0.05; done; touch made; echo over`
      """
    And I have run `planloom run ../plan.md --detach`
    And `planloom log last 1 --follow` is running, and I watch its stdout
    When in time the watched output has the line "begun"
    And I have left the note "go"
    And it has ended
    Then it exits 0
    And the watched output matches the snapshot "followed_log"
