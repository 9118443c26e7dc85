Feature: Steps wait for timers and signals

  Rule: A timer is recorded once, and is no failure

    Background:
      Given a plan with the steps:
        | step    | after   | delay  | retries |
        | welcome |         |        |         |
        | remind  | welcome | 3 days | 0       |

    Scenario: A plan sleeps through a timer, and holds nothing
      When the plan starts
      And 71 hours pass
      Then the plan is sleeping
      And the plan holds no lease
      And step "remind" is waiting
      When 2 hours pass
      Then the plan is complete
      And step "remind" last ran 3 days after the start
      And the log has "step_failed" 0 times

    Scenario: A delay counts from when the step becomes ready
      Given step "welcome" takes 10 minutes and succeeds
      When the plan starts
      And 4 days pass
      Then step "remind" last ran 3 days 10 minutes after the start

    Scenario: A restart does not move a timer
      When the plan starts
      And 2 days pass
      And the engine crashes and restarts
      And 2 days pass
      Then step "remind" last ran 3 days after the start
      And the log has "step_waiting" once

    Scenario: A cancelled plan's timer never runs
      When the plan starts
      And the host cancels the plan
      And 4 days pass
      Then the plan is cancelled
      And step "remind" has not run

  Rule: A step may wait until a given time

    Scenario: The time does not depend on when the step became ready
      Given a plan with the steps:
        | step   | after | delay |
        | pack   |       | 1 day |
        | launch | pack  |       |
      And step "launch" may not start until 5 days after the start
      When the plan starts
      And 6 days pass
      Then step "launch" last ran 5 days after the start

  Rule: A step starts when its signal has come, or its deadline has passed

    Background:
      Given a plan with the steps:
        | step   | after | delay  | awaits | deadline |
        | pay    |       | 1 hour |        |          |
        | review | pay   |        | answer | 2 days   |

    Scenario: A signal wakes the plan, and the step gets its value
      When the plan starts
      And 1 day passes
      Then the plan is sleeping
      And the plan holds no lease
      When the signal "answer" is sent with {"approved": true}
      Then the plan is complete
      And step "review" got the signal {"approved": true}
      And the log has "step_deadline_passed" 0 times

    Scenario: A signal of another name wakes no step
      When the plan starts
      And 1 day passes
      And the signal "other" is sent with 1
      Then step "review" is waiting

    Scenario: A signal that comes before the step waits is kept, through a crash
      When the plan starts
      And the signal "answer" is sent with "yes"
      And the engine crashes and restarts
      Then step "review" has not run
      When 2 hours pass
      Then step "review" got the signal "yes"

    Scenario: A signal that comes before Strategize is kept
      When the signal "answer" is sent with "yes"
      And 2 hours pass
      Then step "review" got the signal "yes"

    Scenario: A repeated delivery key changes nothing, even with another value
      When the plan starts
      And the signal "answer" is sent with "yes" under the key "hook-1"
      And the signal "answer" is sent with "no" under the key "hook-1"
      And 2 hours pass
      Then step "review" got the signal "yes"
      And the log has "signalled" once

    Scenario: At the deadline the step runs with no signal
      When the plan starts
      And 3 days pass
      Then step "review" got no signal
      And step "review" last ran 2 days 1 hour after the start
      And the log has "step_deadline_passed" once

    Scenario: A signal that was sent in time counts, though no worker ran until after the deadline
      When the plan starts
      And 1 day passes
      And no worker runs for 3 days after the signal "answer" is sent with "yes"
      Then step "review" got the signal "yes"

    Scenario: A webhook that is repeated after the end does not reopen the plan
      When the signal "answer" is sent with "yes" under the key "hook-1"
      And 2 hours pass
      And the signal "answer" is sent with "yes" under the key "hook-1"
      Then the plan is complete
      And step "review" ran once

    Scenario: A new signal after the end is refused
      When the plan starts
      And 3 days pass
      And the signal "answer" is sent with "too late"
      Then the call fails with "complete"
      And the plan is complete
      And the log has "signalled" 0 times

    Scenario: A corrected step keeps its signal
      When the signal "answer" is sent with "yes"
      And 2 hours pass
      And the host corrects step "review" with "look again"
      Then step "review" ran twice
      And step "review" got the signal "yes"

  Rule: Several waits combine

    Scenario: Steps that follow each other take one signal each, and steps side by side share one
      Given a plan with the steps:
        | step   | after | awaits |
        | first  |       | vote   |
        | beside |       | vote   |
        | second | first | vote   |
      When the signal "vote" is sent with 1
      Then step "first" got the signal 1
      And step "beside" got the signal 1
      But step "second" is waiting
      When the signal "vote" is sent with 2
      Then step "second" got the signal 2

    Scenario: A deadline counts from the end of the step's timer
      Given a plan with the steps:
        | step   | delay | awaits | deadline |
        | review | 1 day | answer | 1 hour   |
      When the plan starts
      And 2 days pass
      Then step "review" last ran 25 hours after the start

  Rule: A step that waits holds no attempt slot

    Scenario: Another step runs meanwhile, on an engine that has room for one attempt
      Given the engine runs one attempt at a time
      And a plan with the steps:
        | step   | delay | awaits |
        | remind | 1 day |        |
        | review |       | answer |
        | pack   |       |        |
      When the plan starts
      Then step "pack" is done
      And step "remind" is waiting
      And step "review" is waiting

  Rule: A host can wait for a plan that a worker drives

    Background:
      Given a plan with the steps:
        | step   | awaits |
        | review | answer |

    Scenario Outline: The wait lasts while the plan sleeps, and ends once it is <state>
      Given step "review" <answers>
      When the host begins to wait for the plan
      And 1 minute passes
      Then the host is still waiting
      When the signal "answer" is sent with "yes"
      Then the host was given a plan that is <state>

      Examples:
        | answers        | state    |
        | succeeds       | complete |
        | fails for good | errored  |
        | blocks         | waiting  |
