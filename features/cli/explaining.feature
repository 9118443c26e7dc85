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
    Given I have run `planloom run ../plan.md --retries 1 --retry-delay 1ms || true`
    When I run `planloom report last`
    Then it exits 0
    And `planloom report last | grep -e '^## ' -e '^- ' | cut -c1-19` prints "## Needs attention, - Step 3 (Broken) f, - Step 1 (Flaky &lt, - Step 3 (Broken) w, - Step 2 (Idle) cha, - Nothing was teste, ## Steps, ## Verdict"
    And it says "| done | made one | 1 file, +2 -0 |"
    And it does not say "<b>"

  Scenario: The report gives each step's cost, and the verdict
    Given agents that replay `denied touch 1.txt`
    And the plan:
      """
      - [ ] One
      """
    And I have run `planloom run ../plan.md --agent claude --test true --no-preflight || true`
    When I run `planloom report last`
    Then it says "Step 1 (One) was denied"
    And it says "2000 tokens in, 100 out, $0.0100 |"
    And it says "| COULD NOT MEASURE |"
    When I run `planloom correct last 1 --with again --dry-run`
    Then it says "2000 tokens in, 100 out, $0.0100)"

  Scenario: Explain tells each attempt and why it ended
    Given I have run `planloom run ../plan.md --retries 1 --retry-delay 1ms || true`
    When I run `planloom explain last 1 --json`
    Then its JSON has:
      | /attempts/0/ending  | "failed"                                     |
      | /attempts/1/ending  | "done"                                       |
      | /attempts/1/message | null                                         |
      | /attempts/1/changed | {"files": ["one"], "added": 2, "removed": 0} |
      | /dependents         | ["2", "3"]                                   |
    And it says "attempt 1: failed: `test"
    And `planloom explain last 3 | grep -c 'the results of 1$'` prints "1"

  Scenario: The tree can be drawn by Mermaid, where a title is only text
    Given I have run `planloom new ../plan.md && planloom strategize last`
    Then `planloom tree last --format mermaid | sed -n '2p;5,6p' | tr -d ' '` prints "n0["1Flaky#60;b#62;#34;one#34;#60;/b#62;#124;#91;x#93;#40;y#41;"]:::pending, n0-->n1, n0==>n2"

  Scenario: The log is followed while the plan runs, and no longer
    Given the plan:
      """
      Wait
        shell: `echo begun; until test -e $NOTES/go; do sleep 0.05; done; touch made; echo over`
      """
    And I have run `planloom run ../plan.md --detach`
    And `planloom log last 1 --follow > $NOTES/seen` is running
    When in time `grep -x begun $NOTES/seen` succeeds
    And I have run `touch $NOTES/go`
    And it has ended
    Then it exits 0
    And `sed 's/^[0-9].*Z  //' $NOTES/seen` prints "step 1 started (attempt 1): Wait, begun, over, step 1 done: Wait"
