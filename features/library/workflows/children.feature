Feature: A step starts a plan of its own, and ends as that does

  Background:
    Given a plan with the steps:
      | step    | after   | undo |
      | sign    |         | void |
      | onboard | sign    |      |
      | invoice | onboard |      |
    And step "onboard" starts a child plan with the steps:
      | step    | after   | input  | delay | undo  |
      | account |         | 1207   |       | close |
      | card    | account | "gold" | 1 day |       |

  Scenario: The parent sleeps until its child has ended, and gets the child's outputs
    When the plan starts
    Then the plan is sleeping
    And the plan holds no lease
    And step "invoice" has not run
    When 2 days pass
    Then the child plan is complete
    And the plan is complete
    And step "invoice" got the output {"account": 1207, "card": "gold"} from "onboard"

  Scenario: Wherever the engine crashes, there is one child
    Then a crash at any commit still leaves 2 plans, all complete, after 2 days

  Scenario: A child's error fails the step, and running the parent retries the child
    Given step "card" fails for good with "the printer is down", then succeeds
    When the plan starts
    And 2 days pass
    Then step "onboard" is failed
    And the plan's error says "the printer is down"
    When the host runs the plan
    Then the plan is complete
    And the child plan is complete
    And step "account" ran once

  Scenario: A child that waits for a person blocks the step
    Given step "account" blocks with "which branch?"
    When the plan starts
    Then step "onboard" is blocked
    And the plan is waiting

  Scenario: Cancelling the parent cancels the child
    When the plan starts
    And the host cancels the plan
    And 2 days pass
    Then the child plan is cancelled
    And step "card" has not run
    And the undo of "account" has not run

  Scenario: Cancelling the child fails the step
    When the plan starts
    And the host cancels the child plan
    Then step "onboard" is failed
    And the plan's error says "cancelled"

  Scenario Outline: Undoing the parent undoes a child that <stands>, in its turn
    When the plan starts
    And <time> pass
    And the host undoes the plan
    Then the child plan is undone
    And the plan is undone
    And the steps were undone in the order "account, sign"

    Examples:
      | stands    | time    |
      | sleeps    | 2 hours |
      | has ended | 2 days  |

  Scenario: Cancelling a child's undo does not strand its parent's
    Given the undo of "account" hangs, then succeeds
    When the plan starts
    And the host begins to undo the plan
    And the host cancels the child plan
    Then the call fails with "the plan is undone"
    And the child plan is undone
    And the plan is undone

  Scenario: A step that is dropped and added again starts a new child
    Given step "sign" adds the steps:
      | step  |
      | check |
    And step "check" starts a child plan with the steps:
      | step   | delay |
      | lookup | 1 day |
    When the plan starts
    And step "sign" now succeeds
    And the host corrects step "sign" with "no check is needed"
    And step "sign" now adds the steps:
      | step  |
      | check |
    And the host corrects step "sign" with "check after all"
    And 5 days pass
    Then the plan is complete
    And step "check" ran under 2 idempotency keys

  Scenario: A child cannot be purged while its parent could be undone
    When the plan starts
    And 2 days pass
    And the host purges the child plan
    Then the call fails with "may still need it"
    When the host undoes the plan
    And the host purges the child plan
    Then the plan is undone

  Scenario: A parent that was cancelled is not recovered
    When the plan starts
    And the host cancels the plan, and at once recovers its plans
    Then the plan is cancelled
