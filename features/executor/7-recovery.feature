Feature: Error recovery, for a plan that allows two retries

  Scenario: 47. With no recovery service there is one attempt
    Given an execute actor that always fails
    And a plan queued for Execute
    When the host runs execute
    Then it is an actor error, with the actor's own error as its source
    And the step had 1 attempt
    And the lifecycle saw "execute_failed"

  Scenario: 48. A failure that passes is retried
    Given an execute actor that fails once
    And an error-recovery service
    And a plan queued for Execute
    When the host runs execute
    Then the result is an ExecuteResult
    And the recovery service recorded 1 execute error

  Scenario: 49. The retries run out
    Given an execute actor that always fails
    And an error-recovery service
    And a plan queued for Execute
    When the host runs execute
    Then it is an actor error, with the actor's own error as its source
    And the step had 3 attempts
    And the recovery service recorded 3 execute errors
    And the lifecycle saw "execute_failed"

  Scenario: 50. Recovery may deny a retry
    Given an execute actor that always fails
    And an error-recovery service that denies retries
    And a plan queued for Execute
    When the host runs execute
    Then it is an actor error, with the actor's own error as its source
    And the step had 1 attempt
    And the recovery service recorded 1 execute error
    And the lifecycle saw "execute_failed"
