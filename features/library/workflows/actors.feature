Feature: Each step has its own actor, retries and timeout
  The host's own actors are in tests/features/workflows/actors.rs. A script plays all others.

  Scenario: Closures read typed inputs, and hand on typed outputs
    Given a plan with the steps:
      | step | after | actor  | input          |
      | pay  |       | charge | {"cents": 500} |
      | ship | pay   | label  |                |
    When the plan starts
    Then the plan is complete
    And the output of "pay" is {"paid": 500}
    And the output of "ship" is "paid 500 cents"

  Scenario: A value that does not fit the type fails the step, with no retry
    Given a plan with the steps:
      | step | actor  | input             |
      | pay  | charge | {"cents": "many"} |
    When the plan starts
    And 1 hour passes
    Then the plan's error says "the step's input cannot be read as"
    And the plan's error says "Order"
    And step "pay" ran once

  Scenario: A step cannot read the output of one that it does not wait for
    Given a plan with the steps:
      | step | actor  | input          |
      | pay  | charge | {"cents": 500} |
      | ship | label  |                |
    When the plan starts
    Then the plan's error says "step ship does not wait directly for a step pay"

  Scenario: A step that names no actor gets the plan's
    Given a plan with the steps:
      | step | actor  |
      | pick | picker |
      | pack |        |
    When the plan starts
    Then step "pick" was run by "picker"
    And step "pack" was run by "script"

  Scenario: A step's retries take the place of the plan's
    Given a plan with the steps:
      | step | retries |
      | pay  | 5       |
      | mail | 0       |
      | pack |         |
    And step "pay" fails
    And step "mail" fails
    And step "pack" fails
    When the plan starts
    And 1 hour passes
    Then step "pay" ran 6 times
    And step "mail" ran once
    And step "pack" ran 4 times
    And step "pay" always had the same idempotency key

  Scenario: A step waits out its own backoff
    Given a plan with the steps:
      | step | backoff |
      | pay  | 1 hour  |
    And step "pay" fails with "busy", then succeeds
    When the plan starts
    And 30 minutes pass
    Then step "pay" ran once
    When 2 hours pass
    Then the plan is complete

  Scenario: A step's timeout holds for that step alone
    Given a plan with the steps:
      | step | timeout   | retries |
      | pay  | 5 seconds | 0       |
      | pack |           | 0       |
    And step "pay" takes 1 minute and succeeds
    And step "pack" takes 1 minute and succeeds
    When the plan starts
    And 5 minutes pass
    Then the plan's error says "timed out after 5s"
    And step "pay" is failed
    But step "pack" is done

  Scenario Outline: A long step goes on from its checkpoint after <trouble>
    Given a plan with the steps:
      | step  | actor | input   |
      | table | copy  | <input> |
    When the plan starts
    And 6 minutes 30 seconds pass
    And <event>
    And 1 hour passes
    Then the output of "table" is {"first_batch": 6, "failures": <failures>}

    Examples:
      | trouble   | input           | event                           | failures |
      | a failure | {"drops_at": 6} | 1 second passes                 | 1        |
      | a crash   | {}              | the engine crashes and restarts | 0        |

  Scenario: A corrected step starts with no checkpoint
    Given a plan with the steps:
      | step  | actor | input           | retries |
      | table | copy  | {"drops_at": 6} | 0       |
    When the plan starts
    And 1 hour passes
    Then step "table" is failed
    And the log has "checkpointed" 6 times
    When the host corrects step "table" with "use the replica"
    Then the call fails with "the connection dropped"
    And the log has "checkpointed" 12 times

  Scenario: Usage counts even if the attempt then fails
    Given a plan with the steps:
      | step  | actor |
      | draft | write |
    When the plan starts
    And 1 minute passes
    Then step "draft" ran twice
    And the plan has used "200 tokens in, 20 out"

  Scenario: A plan in flight runs the code that is deployed when each step starts
    Given the host's actor "mail" answers "old"
    And a plan with the steps:
      | step    | after   | actor | delay |
      | welcome |         | mail  |       |
      | remind  | welcome | mail  | 1 day |
    When the plan starts
    And the host's actor "mail" answers "new"
    And 2 days pass
    Then the output of "welcome" is "old"
    And the output of "remind" is "new"

  Scenario: A plan stays where it is while no worker has an actor that it names
    Given no script stands in for the host's actors
    And the host's actor "mail" answers "old"
    And a plan with the steps:
      | step   | after | actor  | input          | delay |
      | pay    |       | charge | {"cents": 500} | 1 day |
      | remind | pay   | mail   |                |       |
    When the plan starts
    And the host deploys its code without that actor
    And 25 hours pass
    Then the plan is sleeping
    And step "pay" has not run
    When the host's actor "mail" answers "new"
    And 1 minute passes
    Then the plan is complete
