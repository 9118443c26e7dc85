Feature: A host brings its own gate and applier

  Background:
    Given the host's own applier
    And the steps:
      | step | after |
      | bill |       |
      | post | bill  |

  Scenario: Work that passes is applied, once
    Given the host's own gate, which passes the work
    When the host runs the plan
    And the host applies the plan again
    Then the plan is applied
    And the verdict on record is "passed: they add up"
    And the applier has posted "bill, post(bill)"

  Scenario Outline: Work that the gate <answer> is held back until it passes
    Given the host's own gate, which <answer> the work
    When the host runs the plan
    Then the error is of the kind "<kind>", and says "<verdict>"
    And its hint says "<remedy>"
    And the plan is errored
    And the verdict on record is "<verdict>"
    When the host applies the plan
    Then the error is of the kind "plan", and says "not in Apply phase"
    And the applier has posted nothing
    When the gate is satisfied
    And the host runs the plan again
    Then the plan is applied
    And the actor here was asked for "bill, post"

    Examples:
      | answer         | kind              | verdict                                 | remedy         |
      | fails          | gate failed       | failed: a penny short                   | find the penny |
      | cannot measure | could not measure | could not measure: the books are closed | open the books |

  Scenario: The typed handle goes one phase at a time
    When the host takes the plan through each phase by its typed handle
    Then the plan is applied
    And the applier has posted "bill, post(bill)"
