Feature: Running Strategize

  Scenario: 32. An empty plan id is refused
    When the host runs strategize for the plan id ""
    Then it is a validation error that says "plan_id"

  Scenario: 33. A plan in Execute is refused
    Given a plan queued for Execute
    When the host runs strategize
    Then it is a plan error that says "not in Strategize phase"

  Scenario: 34. The decisions are returned and saved
    Given the definition of done:
      """
      Dig the bed
      Sow the beans
      """
    When the host runs strategize
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |
    And the lifecycle saw "strategize_started, strategize_complete"
    And the plan is saved with those decisions, queued for Execute

  Scenario: 35. The context learns the root
    Given an execution context
    When the host runs strategize
    Then the context's decision_root_id is the first decision's key

  Scenario: 36. A failing actor fails the phase
    Given a failing strategize actor
    When the host runs strategize
    Then it is an actor error, with the actor's own error as its source
    And the lifecycle saw "strategize_failed"
    And the plan's error_details name the type of that error as exception_type

  Scenario: 37. Error recovery hears of each failure, as the actor is retried
    Given a failing strategize actor
    And an error-recovery service
    When the host runs strategize
    Then the recovery service recorded 3 strategize errors

  Scenario: 38. Project links reach the actor
    Given a strategize actor
    And the project links {"garden": "north"}
    When the host runs strategize
    Then the actor's resources were {"garden": "north"}
