Feature: Orders
  Scenario: An order that cannot be shipped is refunded
    Given an order for 500 cents
    And step "ship" fails for good with "no such address"
    When the plan starts
    Then the output of "pay" is "receipt for 500"
    When 1 day passes
    And the signal "packed" is sent with true
    Then the plan is undone
    And the undo of "pay" ran once
