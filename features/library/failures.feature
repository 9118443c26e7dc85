Feature: Steps fail, and the engine carries on
  Unless a scenario says otherwise, a step may be retried twice.

  Scenario Outline: A step that <does> holds up only the steps that need it
    Given the steps:
      | step | after | does   |
      | pay  |       | <does> |
      | ship | pay   |        |
      | pack |       |        |
    When the host runs the plan
    Then the error is of the kind "<kind>", and says "<message>"
    And the plan is <plan>
    And the record shows:
      | step | state   | attempts   |
      | pay  | <step>  | <attempts> |
      | ship | pending | 0          |
      | pack | done    | 1          |
    When the cause is cleared
    And the host runs the plan again
    Then the plan is complete

    Examples:
      | does           | kind    | message                               | plan    | step    | attempts |
      | fails          | actor   | step pay failed 3 times: out of stock | errored | failed  | 3        |
      | fails for good | actor   | step pay failed: no such address      | errored | failed  | 1        |
      | is blocked     | blocked | step pay is blocked: which warehouse? | waiting | blocked | 1        |
      | panics         | actor   | it panicked: the scales broke         | errored | failed  | 3        |

  Scenario: A panic costs one attempt
    Given the steps:
      | step  | after | does        |
      | weigh |       | panics once |
    When the host runs the plan
    Then the plan is complete
    And the second attempt of "weigh" was told "the scales broke"
    And both attempts of "weigh" had one idempotency key

  Scenario: A step that asks for a wait gets it, and others run meanwhile
    Given the steps:
      | step | after | does                 |
      | book |       | asks for a wait once |
      | pack |       |                      |
    When the host runs the plan
    Then the plan is complete
    And the second attempt of "book" came no sooner than was asked
    And the actor here was asked for "book, pack, book"

  Scenario Outline: A step that <does> is timed out
    Given a timeout of 50 ms
    And 0 retries
    And the steps:
      | step  | after | does   |
      | weigh |       | <does> |
    When the host runs the plan
    Then the error is of the kind "actor", and says "timed out after 50ms"
    And the plan is errored

    Examples:
      | does                      |
      | hangs                     |
      | ignores all calls to stop |

  Scenario: An engine that lacks a failed plan's actor leaves the plan as it was
    Given the steps:
      | step | after | does  |
      | pay  |       | fails |
    When the host runs the plan
    And an engine that lacks the plan's actor runs it
    Then the error is of the kind "validation", and says "no actor named"
    And the plan is errored
