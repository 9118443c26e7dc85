Feature: What a host relies on around its plans

  Rule: A passing failure is retried, wherever it comes from

    Scenario: A strategist's failure is retried
      Given a plan whose strategist fails once, and then decides on the step "pay"
      When the plan starts
      Then the plan's steps are ""
      When 1 minute passes
      Then the plan is complete
      And step "pay" ran once

    Scenario Outline: `?` on <error> in an actor is retried
      Given a plan with the steps:
        | step | actor   |
        | pay  | <actor> |
      When the plan starts
      And 1 hour passes
      Then step "pay" ran 4 times
      And the plan's error says "<message>"

      Examples:
        | error                       | actor   | message           |
        | a transient planloom::Error | look-up | the store is busy |
        | a boxed error               | parse   | invalid digit     |

  Rule: After a restart, recover finds every plan that is under way

    Scenario: A plan that a worker parked until its retry is recovered
      Given a plan with the steps:
        | step | backoff |
        | pay  | 1 hour  |
      And step "pay" fails, then succeeds
      When the plan starts
      Then the plan holds no lease
      When the host restarts with no worker, and recovers its plans
      Then the plan is complete

    Scenario: A plan that was approved but not yet run is recovered
      Given a plan with the steps:
        | step |
        | pay  |
      And the plan needs an approval before any step runs
      When the plan starts
      And the host records an approval, and runs nothing
      Then step "pay" has not run
      When the host restarts with no worker, and recovers its plans
      Then the plan is complete

  Rule: A call whose reply was lost can be made again

    Scenario: A correction with a key is taken once
      Given a plan with the steps:
        | step |
        | pay  |
      When the plan starts
      And the host corrects step "pay" with "use the other card" under the key "ticket-7"
      And the host corrects step "pay" with "use the other card" under the key "ticket-7"
      Then the plan is complete
      And step "pay" ran 2 times

  Rule: A failure shows at once

    Background:
      Given a plan with the steps:
        | step   | delay  |
        | remind | 3 days |
        | pay    |        |
      And step "pay" fails for good with "the card was declined"

    Scenario: A step's failure shows while its sibling sleeps
      When the plan starts
      Then the plan is errored
      And the plan's error says "the card was declined"
      And a filter for errored plans lists the plan
      But a filter for sleeping plans lists nothing
      When 4 days pass
      Then step "remind" is done
      And the plan is errored

    Scenario: A loop that follows the plan's events ends when the plan is errored
      When the plan starts
      Then a loop over the plan's events ends, and has seen the whole log

    Scenario: A step that is skipped keeps the reason that was given
      When the plan starts
      And the host skips step "pay" because "it was paid in cash"
      Then step "pay" is skipped because "it was paid in cash"

  Rule: The library's types fit a host's code

    Background:
      Given a plan with the steps:
        | step  | actor |
        | draft | write |

    Scenario: A repeated create gives a handle that passes over the phases that the plan has left
      Given the plan has the idempotency key "order-7"
      When the plan starts
      And 1 minute passes
      Then creating the plan again gives a handle that goes through Execute, and records nothing

    Scenario: Two engines share a memory store, and each can be printed
      Then a plan that one engine creates in a memory store is run by another

    Scenario: A plan and its log serialise
      When the plan starts
      And 1 minute passes
      Then the plan as JSON has "complete" at "/state"
      And the plan as JSON has "draft" at "/steps/0/key"
      And the log as JSON reads back the same

    Scenario: An outcome is built with setters, and a step's key compares with text
      When the plan starts
      And 1 minute passes
      Then step "draft" made 2 tool calls
