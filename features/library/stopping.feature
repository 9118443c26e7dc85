Feature: Stopping a plan, and carrying on

  Background:
    Given 0 retries
    And the steps:
      | step | after | does       |
      | pay  |       |            |
      | pack | pay   | hangs once |
      | ship | pack  |            |

  Scenario: After a crash, no recorded step is repeated
    When another process runs the plan, and dies during "pack"
    Then the plan is processing
    When the host restarts, and runs each unfinished plan that it finds
    Then the plan is complete
    And the actor here was asked for "pack, ship"
    And the record shows:
      | step | attempts | failures | output          |
      | pay  | 1        | 0        | pay             |
      | pack | 2        | 0        | pack(pay)       |
      | ship | 1        | 0        | ship(pack(pay)) |

  Scenario: An interrupted plan carries on after a restart
    When the host runs the plan until a step hangs
    And the host interrupts its engine
    And that first run returns
    Then the error is of the kind "interrupted", and says "interrupted"
    And the plan is queued
    When the host restarts, and runs each unfinished plan that it finds
    Then the plan is complete
    And the actor here was asked for "pay, pack, pack, ship"
    And both attempts of "pack" had one idempotency key

  Scenario Outline: A running plan that <someone> cancels stays cancelled
    When the host runs the plan until a step hangs
    And <someone> cancels the plan
    Then the plan is cancelled
    When that first run returns
    Then the error is of the kind "cancelled", and says "cancelled"
    When the host runs the plan again
    Then the error is of the kind "plan", and says "the plan is cancelled"
    And the actor here was asked for "pay, pack"

    Examples:
      | someone                          |
      | the host                         |
      | a second engine on the same file |

  Scenario: A plan is cancelled before it starts
    When the host cancels the plan
    Then the plan is cancelled

  Scenario Outline: While a plan runs, <someone> cannot drive it too
    When the host runs the plan until a step hangs
    And <someone> runs the plan
    Then the error is of the kind "held", and says "is being driven by"
    And the plan is processing
    And the actor here was asked for "pay, pack"
    When the host interrupts its engine
    And that first run returns
    Then the plan is queued

    Examples:
      | someone                          |
      | the host                         |
      | a second engine on the same file |
