Feature: StrategizeStubActor decides the steps with no model

  Scenario: 11. An empty plan id is refused
    When the host makes a strategy request for the plan id ""
    Then it is a validation error that says "plan_id"

  Scenario: 12. No definition gives the default step
    Given no definition of done
    When the strategize stub decides the steps
    Then the only decision is "Complete the plan objectives"

  Scenario: 13. The first decision is the root
    Given the definition of done:
      """
      Dig the bed
      Sow the beans
      Water them
      """
    When the strategize stub decides the steps
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |
      | Water them    |
    And the first decision has no parent, and is the parent of the others

  Scenario: 14. Invariants bind the actors
    Given the invariant "No weedkiller"
    And the invariant "Keep the path clear"
    When the strategize stub decides the steps
    Then there are 2 invariant records, each enforced and not checked

  Scenario: 15. A listener follows Strategize
    Given a listener
    When the host runs strategize
    Then the listener heard, among other events, "strategize_started, strategize_decisions, strategize_complete"

  Scenario: 16. It needs no listener
    Given the definition of done "Dig the bed"
    When the host runs strategize
    Then the only decision is "Dig the bed"

  Scenario: 17. Context that it does not know is accepted
    Given the definition of done "Dig the bed"
    And the project links {"moon": "waxing", "plots": [4, 7]}
    When the strategize stub decides the steps
    Then the only decision is "Dig the bed"
