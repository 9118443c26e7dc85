Feature: The engine undoes every step that was attempted, the latest first

  Background:
    Given a plan with the steps:
      | step    | after   | undo    | retries |
      | reserve |         | release |         |
      | pay     | reserve | refund  | 1       |
      | mail    | pay     |         |         |
      | ship    | mail    | recall  |         |
    And step "pay" succeeds with "receipt 41"

  Scenario: A complete plan is undone on request
    When the plan starts
    And the host undoes the plan
    Then the plan is undone
    And the steps were undone in the order "ship, pay, reserve"
    And the undo of "pay" was run by "refund"
    And the undo of "pay" got the output "receipt 41" from "pay"
    And step "pay" is undone

  Scenario: A step that fails for good undoes the plan, if the plan says so
    Given the plan undoes itself if a step fails for good
    And step "mail" fails for good with "no such address"
    When the plan starts
    Then the plan is undone
    And the plan's error says "no such address"
    And the steps were undone in the order "pay, reserve"

  Scenario: Neither a failure nor a cancel undoes anything unasked
    Given step "mail" fails for good
    When the plan starts
    Then the plan is errored
    When the host cancels the plan
    Then the steps were undone in the order ""
    When the host undoes the plan
    Then the steps were undone in the order "pay, reserve"

  Scenario: A step whose reply was lost is undone, though it has no result
    Given the plan undoes itself if a step fails for good
    And step "pay" fails with "the connection dropped"
    When the plan starts
    And 1 minute passes
    Then step "pay" ran twice
    And the steps were undone in the order "pay, reserve"
    And the undo of "pay" got no output from "pay"
    And each key that "pay" ran under was undone once

  Scenario: A running step is stopped, and then undone
    Given step "pay" hangs
    When the plan starts
    And the host undoes the plan
    Then the plan is undone
    And the steps were undone in the order "pay, reserve"

  Scenario: A step that was corrected is undone once for each key that it ran under
    When the plan starts
    And the host corrects step "pay" with "use the other card"
    And the host undoes the plan
    Then the undo of "pay" ran twice
    And each key that "pay" ran under was undone once

  Scenario Outline: An undo runs once though the store <falters>
    When the plan starts
    And the store <falters>
    And the host undoes the plan
    Then the steps were undone in the order "ship, pay, reserve"
    And the log has "undo_began" once

    Examples:
      | falters                           |
      | refuses the next write            |
      | loses its reply to the next write |

  Scenario: An undo survives a crash, and keeps its idempotency key
    Given the plan undoes itself if a step fails for good
    And step "ship" fails for good
    And the undo of "pay" hangs, then succeeds
    When the plan starts
    And the engine crashes and restarts
    Then the plan is undone
    And the steps were undone in the order "ship, pay, pay, reserve"
    And the undo of "pay" always had the same idempotency key

  Scenario: Wherever the engine crashes, the undo is finished
    Given the plan undoes itself if a step fails for good
    And step "ship" fails for good
    Then a crash at any commit still leaves 1 plan, all undone, after 1 minute

  Scenario: An undo is retried
    Given the undo of "pay" fails with "busy", then succeeds
    When the plan starts
    And the host undoes the plan
    Then the plan is undone
    And the undo of "pay" ran twice

  Scenario: An undo that fails for good leaves the plan errored, and a run carries on undoing
    Given the undo of "pay" fails for good with "the bank is closed"
    When the plan starts
    And the host undoes the plan
    Then the call fails with "the bank is closed"
    And the plan is errored
    And the undo of "reserve" has not run
    When the undo of "pay" now succeeds
    And the host runs the plan
    Then the plan is undone
    And the steps were undone in the order "ship, pay, pay, reserve"
    And step "pay" ran once

  Scenario: A corrected step is undone after the steps that were kept on top of it
    When the plan starts
    And the host corrects step "pay" with "use the other card"
    And the host undoes the plan
    Then step "ship" ran once
    And the steps were undone in the order "ship, pay, pay, reserve"
