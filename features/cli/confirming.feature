@needs-pytest
Feature: Confirming before blaming
  A change is failed only for what it did.

  Background:
    Given a repository
    And the committed file "test_fine.py":
      """
      def test_fine():
          pass
      """
    And the plan:
      """
      - [ ] Add a note
      """
    And the agent:
      """
      echo called >> "$NOTES/calls"
      echo note >> log.txt
      """

  Scenario: A test that flips could not be measured, and calls no agent
    Given a committed test that fails only in the runs "2"
    When I run `planloom run ../plan.md --test pytest`
    Then it exits 3
    And it says "test_luck.py::test_luck [passes in some runs]"
    And the agent was called 1 time
    When I run `planloom resume last`
    Then it exits 0

  Scenario: A test that flips is the change's fault if the change added it
    Given a new test that fails only in the runs "1"
    When I run `planloom gate --test pytest`
    Then it exits 1

  Scenario: A cached base blames nobody for what has broken since
    Given a committed test that fails only in the runs "2, 3, 4"
    And I have run `planloom gate --test pytest`
    And I have replaced "start" with "more" in "log.txt"
    When I run `planloom gate --test pytest`
    Then it exits 3
    And it says "[fails at the base too]"

  Scenario: A cached base excuses nothing that has been mended since
    Given a committed test that fails only in the runs "1, 2, 4"
    And I have run `planloom gate --test pytest --allow-known-failures`
    And I have replaced "start" with "more" in "log.txt"
    When I run `planloom gate --test pytest --allow-known-failures`
    Then it exits 3

  Scenario Outline: A trusted exit code blames the change only if the base succeeds
    Given I have replaced "start" with "more" in "log.txt"
    When I run `planloom gate --test '<command>' --trust-exit-code`
    Then it exits <exit>

    Examples:
      | command              | exit |
      | grep start log.txt   | 1    |
      | grep neither log.txt | 3    |

  Scenario: A red base is reported before any cost, and no repair is spent on it
    Given a committed test that fails only in the runs "1, 2, 3, 4, 5, 6"
    When I run `planloom run ../plan.md --test pytest`
    Then it exits 3
    And it says "warning: the plan cannot pass while these fail: test_luck.py::test_luck; fix these tests, or excuse them with --allow-known-failures"
    And the agent was called 1 time
    When I run `planloom resume last --allow-known-failures`
    Then it exits 0

  Scenario: A check that failed beside another is tried again alone, and spends no retry
    Given the plan:
      """
      - [ ] First
        shell: `touch a`
      - [ ] Second
        after: none
        shell: `touch b`
      """
    And the file "../notes/port.sh":
      """
      echo "$PLANLOOM_SLOT" >> "$NOTES/slots"
      if ! mkdir "$NOTES/port"; then touch "$NOTES/refused"; exit 1; fi
      until [ -e "$NOTES/refused" ]; do sleep 0.05; done
      rmdir "$NOTES/port"
      """
    When I run `planloom run ../plan.md --jobs 2 --retries 0 --step-check 'sh "$NOTES/port.sh"' --json`
    Then it exits 0
    And its steps are "done x1, done x1"
    And the checks ran in the slots "0, 1"

  Scenario: A check that failed alone counts at once
    Given a plan whose step runs `touch a` and checks `! echo tried >> "$NOTES/tries"`
    When I run `planloom run ../plan.md --retries 0`
    Then it exits 1
    And the note "tries" has 1 line
