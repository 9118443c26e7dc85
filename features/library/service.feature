Feature: At home in a service

  Background:
    Given 0 retries
    And the steps:
      | step | after | does       |
      | pay  |       |            |
      | pack | pay   | is at work |
      | ship | pack  |            |

  Scenario Outline: Dropping <what> stops nothing
    When the host drops <what> while a step is at work
    And that step may finish
    Then in time the plan is complete

    Examples:
      | what              |
      | the plan's handle |
      | the run's future  |

  Scenario Outline: A shutdown <does>, and the next engine carries on at once
    When the host drops the plan's handle while a step is at work
    And the host shuts down, <how>
    Then the plan is queued
    And the actor here was asked for "pay, pack"
    When that step may finish
    And the host restarts, and recovers
    Then the record shows:
      | step | state | attempts   | failures |
      | pay  | done  | 1          | 0        |
      | pack | done  | <attempts> | 0        |
      | ship | done  | 1          | 0        |

    Examples:
      | does                              | how                         | attempts |
      | lets an attempt finish            | and the step ends in time   | 1        |
      | stops an attempt, at no cost      | and the grace runs out      | 2        |

  Scenario: A retry's due time survives a restart
    Given 1 retries
    And the steps:
      | step | after | does                 |
      | pay  |       | asks for a wait once |
    When the host shuts down while "pay" waits for its retry
    And the host restarts, and recovers
    Then the plan is complete
    And the second attempt of "pay" came no sooner than was asked

  Scenario: A worker lets go of a plan whose retry is far off
    Given 1 retries
    And the steps:
      | step | after | does             |
      | pay  |       | asks for an hour |
    When a worker has run until it has let the plan go
    Then the plan is queued
    And nobody holds the plan, and it is due in an hour

  Scenario: A plan that waits for a person holds nothing, and no call gets round them
    Given the plan needs its strategy approved
    When the host runs the plan
    And the host runs the plan again
    And a worker drains the store
    Then the error is of the kind "approval", and says "the strategy waits"
    And nobody holds the plan, and it is not due
    When the host tries to take the approval point away
    Then the error is of the kind "validation", and says "cannot be removed"
    And the actor here was asked for ""

  Scenario: An idempotency key gives one plan, and is not for another request
    Given the idempotency key "order-7"
    When the host tries to create the plan
    And the host tries to create the plan
    Then 1 plan is on record
    Given 3 jobs
    When the host tries to create the plan
    Then the error is of the kind "validation", and says "another request"
    And 1 plan is on record

  Scenario: A tenant's actor is told its scope and metadata, and no other tenant can tell that the plan exists
    Given the host acts for the tenant "acme"
    When that step may finish
    And the host runs the plan
    Then each attempt was for "acme", with the host's metadata
    And to the tenant "globex", every call says that there is no such plan
    And the plan is complete

  Scenario: Only a plan that has ended is purged
    When the host purges the plan
    Then the error is of the kind "plan", and says "has not ended"
    When the host cancels the plan
    And the host purges the plan
    Then no plan is on record

  Scenario Outline: Attempts are capped for the engine and for each scope, by <driver>
    Given 3 jobs
    And the steps:
      | step | after | does         |
      | a    |       | takes a time |
      | b    |       | takes a time |
      | c    |       | takes a time |
    And caps of 3 attempts in all, and 2 for each scope
    When <driver> drives 6 plans for "acme" and then 2 for "globex"
    Then at most 3 attempts ran at once, and 2 for any one scope
    And "globex" was served before "acme" was done

    Examples:
      | driver   |
      | the host |
      | a worker |

  Scenario: A worker takes only plans whose actors it has
    When a worker that lacks the plan's actor drains the store
    Then nothing has happened to the plan
    When that step may finish
    And a worker drains the store
    Then the plan is complete
