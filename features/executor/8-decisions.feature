Feature: Building decisions, and the result types

  Scenario: 51. With none stored, they come from the definition
    Given the definition of done:
      """
      Dig the bed
      Sow the beans
      """
    And the host's own lifecycle service, which holds the root "plot"
    And a plan queued for Execute
    When the host builds the decisions
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |
    And the first decision has the key "plot"
    And the first decision has no parent, and is the parent of the others

  Scenario: 52. Stored decisions are returned as they were
    Given the definition of done:
      """
      Dig the bed
      Sow the beans
      """
    And the host's own lifecycle service, which holds the root "plot"
    And it holds the decisions:
      """
      [{"key": "plot", "title": "Mark the plot", "rationale": "It gets the sun"},
       {"key": "net", "title": "Net it", "sequence": 1, "parent": "plot", "after": ["plot"]}]
      """
    And a plan queued for Execute
    When the host builds the decisions
    Then the decisions are exactly those that it holds

  Scenario: 53. Corrupt decisions give way to the definition, until a step has a result
    Given the definition of done:
      """
      Dig the bed
      Sow the beans
      """
    And the host's own lifecycle service, which holds the root "plot"
    And it holds the decisions:
      """
      [{"key": "plot", "tit
      """
    And an execute actor that fails after one step
    And a plan queued for Execute
    When the host builds the decisions
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |
    And a warning says "stored decisions are corrupt"
    When the host runs execute
    And the host builds the decisions
    Then it is a store error that says "has results or an approval, but its stored decisions are corrupt"

  Scenario: 54. A negative sequence is refused
    When the host reads the decision {"key": "dig", "title": "Dig the bed", "sequence": -1}
    Then it is a validation error that says "-1"

  Scenario: 55. A minimal ExecuteResult
    When the host makes an ExecuteResult from a changeset id alone
    Then tool_calls_count is 0
    And sandbox_refs is empty
