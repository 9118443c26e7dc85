Feature: Building a PlanExecutor

  Scenario: 24. A lifecycle service is required
    Then an executor with no parts is a validation error that names "lifecycle_service"
