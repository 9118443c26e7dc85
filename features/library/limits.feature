Feature: Nothing is recorded that cannot be read back

  Scenario: JSON may be nested 100 deep
    Given the steps:
      | step  | after | does      |
      | fetch |       | nests 100 |
    And JSON nested 100 deep as the project links
    And JSON nested 100 deep as a step's input
    When the host runs the plan
    Then the plan is complete

  Scenario: An output that is nested deeper fails its step
    Given the steps:
      | step  | after | does      |
      | fetch |       | nests 200 |
    When the host runs the plan
    Then the plan is errored
    And the error is of the kind "validation", and says "nested more than 100 deep"

  Scenario Outline: A plan is refused if the JSON in <place> is nested deeper
    Given the steps:
      | step  | after |
      | fetch |       |
    And JSON nested 101 deep as <place>
    When the host tries to create the plan
    Then the error is of the kind "validation", and says "nested more than 100 deep"
    And no plan is on record

    Examples:
      | place             |
      | the project links |
      | a step's input    |
