Feature: ExecuteStubActor is a dry run that changes nothing

  Scenario: 18. An empty plan id is refused
    When the host makes an attempt for the plan id ""
    Then it is a validation error that says "plan_id"

  Scenario: 19. It counts each tool once a decision, and calls none
    Given the definition of done:
      """
      Dig the bed
      Sow the beans
      """
    And the execute stub as the actor
    And a ToolRunner with the tools "spade, dibber, hose"
    And a plan queued for Execute
    When the host runs execute
    Then tool_calls_count is 6
    And no tool was called

  Scenario: 20. A sandbox root is reported
    Given the execute stub as the actor
    And an execution context
    And a plan queued for Execute
    When the host runs execute
    Then sandbox_refs holds the sandbox's root

  Scenario: 21. With no sandbox, none is reported
    Given the execute stub as the actor
    And a plan queued for Execute
    When the host runs execute
    Then sandbox_refs is empty

  Scenario: 22. A listener follows Execute
    Given the definition of done:
      """
      Dig the bed
      Sow the beans
      """
    And the execute stub as the actor
    And a listener
    And a plan queued for Execute
    When the host runs execute
    Then the listener heard, among other events, "execute_started, execute_step, execute_step, execute_complete"

  Scenario: 23. A read-only run still has a changeset id
    Given the execute stub as the actor
    And an execution context
    And the plan is read-only
    And a plan queued for Execute
    When the host runs execute
    Then the changeset_id is the digest on the plan's record
