Feature: The engine reports its work through the metrics crate

  Background:
    Given the host records metrics

  Scenario: Plans and attempts are counted
    Given a plan with the steps:
      | step | undo   |
      | pay  | refund |
    And step "pay" fails, then succeeds
    When the plan starts
    And 1 minute passes
    And the host undoes the plan
    Then the metrics have the counts:
      | name                    | labels          | count |
      | planloom_plans_total    | created         | 1     |
      | planloom_plans_total    | undone          | 1     |
      | planloom_attempts_total | step, started   | 2     |
      | planloom_attempts_total | step, failed    | 1     |
      | planloom_attempts_total | step, succeeded | 1     |
      | planloom_attempts_total | undo, succeeded | 1     |

  Scenario: The wait for a turn is timed apart from the attempt, and commits are timed
    Given the engine runs one attempt at a time
    And a plan with the steps:
      | step |
      | pick |
      | pack |
    And the plan runs 2 steps at once
    And step "pick" takes 5 seconds and succeeds
    And step "pack" takes 7 seconds and succeeds
    When the plan starts
    And 1 minute passes
    Then the metric "planloom_attempt_seconds" has the times [5, 7]
    And the metric "planloom_queue_seconds" has the times [0, 5]
    And the metric "planloom_commit_seconds" has a time for each append
