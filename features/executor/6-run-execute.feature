Feature: Running Execute

  Scenario: 39. A plan in Strategize is refused
    Given a plan in Strategize
    When the host runs execute
    Then it is a plan error that says "not in Execute phase"

  Scenario: 40. A plan that is processing is refused
    Given a plan queued for Execute
    And a worker that began to execute it, and lost its lease
    When the host runs execute
    Then it is a plan error that says "not queued"

  Scenario: 41. A plan with no decision root is refused
    Given the host's own lifecycle service, which holds no root
    And a plan queued for Execute
    When the host runs execute
    Then it is a plan error that says "no decision tree"

  Scenario: 42. An empty plan id is refused
    When the host runs execute for the plan id ""
    Then it is a validation error that says "plan_id"

  Scenario: 43. With no actor and no context, the stub runs
    Given a plan queued for Execute
    When the host runs execute
    Then the result is an ExecuteResult
    And the step's output is {"dry_run": true}
    And the lifecycle saw "execute_complete"

  Scenario: 44. With a context and tools, the runtime actor runs
    Given an execution context
    And a ToolRunner with the tool "agent"
    And a plan queued for Execute
    When the host runs execute
    Then the result is a RuntimeExecuteResult, whose changeset holds the file "1"
    And the lifecycle saw "execute_complete"

  Scenario: 45. A context with no tools is refused
    Given an execution context
    And a plan queued for Execute
    When the host runs execute
    Then it is a plan error that says "ToolRunner"

  Scenario: 46. A failing runtime fails the phase
    Given an execution context
    And a ToolRunner with the failing tool "agent"
    And a plan queued for Execute
    When the host runs execute
    Then it is an actor error, with the actor's own error as its source
    And the lifecycle saw "execute_failed"
