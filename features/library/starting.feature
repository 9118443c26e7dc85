Feature: Creating a plan and starting it in one call

  Background:
    Given 0 retries
    And the steps:
      | step | after | does       |
      | pay  |       |            |
      | pack | pay   | is at work |
      | ship | pack  |            |

  Scenario: The plan is on record when the call returns, and runs to its end
    When the host creates and starts the plan
    Then 1 plan is on record
    When that step may finish
    And that first run returns
    Then the plan is complete
    And the actor here was asked for "pay, pack, ship"
    And its log is the same as that of a plan that is created and then run

  Scenario: The plan is held from its first moment
    When the host creates and starts the plan
    And a second engine on the same file runs the plan
    Then the error is of the kind "held", and says "plan"
    When that step may finish
    And that first run returns
    Then the actor here was asked for "pay, pack, ship"

  Scenario: A repeat with the same key joins the plan that is running
    Given the idempotency key "order-7"
    When the host creates and starts the plan
    And the host creates and starts the plan again
    And that step may finish
    And that first run returns
    Then the plan is complete
    And 1 plan is on record
    And the actor here was asked for "pay, pack, ship"

  Scenario: A repeat with the same key carries on a plan that was interrupted
    Given the idempotency key "order-7"
    When the host creates and starts the plan
    And a step is at work
    And the host shuts down, and the grace runs out
    And that step may finish
    And the host restarts
    And the host creates and starts the plan again
    And that first run returns
    Then the plan is complete
    And the actor here was asked for "pay, pack, pack, ship"

  Scenario: A key is not for another request
    Given the idempotency key "order-7"
    When the host tries to create the plan
    Given 3 jobs
    When the host tries to create and start the plan
    Then the error is of the kind "validation", and says "another request"
    And 1 plan is on record
    And the actor here was asked for ""

  Scenario: A plan that cannot run is refused, and nothing is recorded
    Given the steps:
      | step | after | does |
      | pay  | ship  |      |
      | ship | pay   |      |
    When the host tries to create and start the plan
    Then the error is of the kind "validation", and says "pay"
    And no plan is on record

  Scenario: A plan that is past a limit is refused, and nothing is recorded
    Given JSON nested 101 deep as the project links
    When the host tries to create and start the plan
    Then the error is of the kind "validation", and says "nested more than 100 deep"
    And no plan is on record

  Scenario: A plan that needs its strategy approved waits, and holds nothing
    Given the plan needs its strategy approved
    When the host creates and starts the plan
    And that first run returns
    Then the error is of the kind "approval", and says "the strategy waits"
    And nobody holds the plan, and it is not due
    And the actor here was asked for ""

  Scenario: A plan that is started during a shutdown is kept for the next engine
    When the host interrupts its engine
    And the host creates and starts the plan
    And that first run returns
    Then the actor here was asked for ""
    When that step may finish
    And the host restarts, and recovers
    Then the plan is complete

  Scenario: A tenant's plan is hidden from other tenants
    Given the host acts for the tenant "acme"
    When that step may finish
    And the host creates and starts the plan
    And that first run returns
    Then each attempt was for "acme", with the host's metadata
    And to the tenant "globex", every call says that there is no such plan

  Scenario: A plan that names another tenant is refused
    Given the host acts for the tenant "acme"
    And the plan names the tenant "globex"
    When the host tries to create and start the plan
    Then the error is of the kind "validation", and says "another scope"
    And no plan is on record

  Scenario: A blank key is refused
    Given the idempotency key " "
    When the host tries to create and start the plan
    Then the error is of the kind "validation", and says "blank"
    And no plan is on record

  Scenario: A key can be used while its earlier plan is being purged
    Given the idempotency key "order-7"
    And the steps:
      | step | after | does |
      | pay  |       |      |
    Then four callers that each start and purge the plan 50 times are never refused
