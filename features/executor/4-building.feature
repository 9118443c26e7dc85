Feature: Building a PlanExecutor

  Scenario: 24. A lifecycle service is required
    When the host builds an executor with no lifecycle service
    Then it is a validation error that says "lifecycle_service"

  Scenario: 25. A lifecycle service is enough
    When the host builds an executor with a lifecycle service
    And the host runs strategize
    Then the lifecycle saw "strategize_complete"

  Scenario: 26. No context, no runtime
    When the host builds an executor with a lifecycle service
    Then has_runtime is false

  Scenario: 27. A context gives it a runtime
    Given an execution context
    When the host builds an executor with a lifecycle service
    Then has_runtime is true

  Scenario: 28. No context, no changeset store
    When the host builds an executor with a lifecycle service
    Then changeset_store is none

  Scenario: 29. The changeset store is the context's
    Given an execution context
    When the host builds an executor with a lifecycle service
    Then changeset_store is the context's own

  Scenario: 30. It makes up no context
    When the host builds an executor with a lifecycle service
    Then execution_context is none

  Scenario: 31. It keeps the context that it is given
    Given an execution context
    When the host builds an executor with a lifecycle service
    Then execution_context is that context
