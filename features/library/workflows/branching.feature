Feature: A plan branches, grows and is replanned

  Rule: A step runs only if its conditions hold

    Background:
      Given a plan with the steps:
        | step    | after        | when                 |
        | weigh   |              |                      |
        | freight |              | weigh/heavy is true  |
        | insure  | freight      |                      |
        | post    |              | weigh/heavy is false |
        | file    | insure       |                      |
        | tell    | insure, post |                      |

    Scenario: The branch that is not taken is skipped, with the reason, and the join runs
      Given step "weigh" succeeds with {"heavy": false}
      When the plan starts
      Then the plan is complete
      And the steps ran in the order "weigh, post, tell"
      And step "freight" is skipped because "it runs only if /heavy of step weigh is true, and it is false"
      And step "insure" is skipped
      And step "tell" got no output from "insure"

    Scenario: A join is skipped if no branch ran
      Given step "weigh" succeeds with {}
      When the plan starts
      Then the plan is complete
      And step "post" is skipped because "there is no such value"
      And step "tell" is skipped

    Scenario: A correction can send the plan down the other branch
      Given step "weigh" succeeds with {"heavy": false}, then succeeds with {"heavy": true}
      When the plan starts
      And the host corrects step "weigh" with "use the big scales"
      Then the plan is complete
      And step "insure" is done
      And step "post" is skipped

    Scenario Outline: To skip "<skipped>" does not open a branch that was not taken
      Given step "weigh" takes 1 minute and succeeds with {"heavy": false}
      And the plan needs an approval before any step runs
      When the plan starts
      And the host skips step "<skipped>" because "it is done by hand"
      Then the call fails with "approval"
      When the host approves the plan
      And 2 hours pass
      Then the plan is complete
      And step "insure" has not run
      And step "file" has not run

      Examples:
        | skipped |
        | freight |
        | insure  |

    Scenario: A replacement keeps the condition of the step that it replaces
      Given step "weigh" succeeds with {"heavy": false}
      When the plan starts
      And the host replaces step "freight" with the steps:
        | step  |
        | barge |
      Then the plan is complete
      And step "barge" is skipped because "/heavy of step weigh is true"
      And step "insure" has not run

    Scenario: A step that is brought back to its earlier inputs gets a new idempotency key
      Given step "weigh" succeeds with {"heavy": false}, then succeeds with {"heavy": true}, then succeeds with {"heavy": false}, then succeeds with {"heavy": true}
      When the plan starts
      And the host corrects step "weigh" with "use the big scales"
      And the host corrects step "weigh" with "use the small scales"
      And the host corrects step "weigh" with "use the big scales after all"
      Then step "tell" ran under 4 idempotency keys

  Rule: Whatever waits for a step waits for the steps that it adds

    Background:
      Given a plan with the steps:
        | step    | after |
        | list    |       |
        | collect | list  |
      And step "list" adds the steps:
        | step | input |
        | a    | 1     |
        | b    | 2     |

    Scenario: Outputs come in the order in which the steps were added
      Given the plan runs 2 steps at once
      And step "a" takes 1 minute and succeeds with 1
      When the plan starts
      Then step "b" is done
      But step "collect" has not run
      When 2 minutes pass
      Then step "collect" got the outputs [1, 2] from under "list"

    Scenario: A fan-out may be empty
      Given step "list" adds the steps:
        | step |
      When the plan starts
      Then step "collect" got the outputs [] from under "list"

    Scenario: A crash does not add the steps twice
      Given step "a" hangs, then succeeds with 1
      When the plan starts
      And the engine crashes and restarts
      Then the plan is complete
      And the plan's steps are "list, a, b, collect"
      And step "list" ran once

    Scenario: An added step must have a new key
      Given step "list" adds the steps:
        | step    |
        | collect |
      When the plan starts
      Then step "list" is failed
      And the plan's error says "collect"
      And the plan's steps are "list, collect"

    Scenario: An added step that is changed still has the steps that it adds
      Given step "a" adds the steps:
        | step | input |
        | a1   | 3     |
      When the plan starts
      And step "list" now adds the steps:
        | step | input | timeout |
        | a    | 1     | 1 hour  |
      And the host corrects step "list" with "allow more time"
      Then the plan is complete
      And the plan's steps are "list, a, a1, collect"

    Scenario: Correcting a step drops the steps that it added
      When the plan starts
      And step "list" now adds the steps:
        | step | input |
        | c    | 3     |
      And the host corrects step "list" with "look in the other folder"
      Then the plan's steps are "list, c, collect"
      And step "collect" got the outputs [3] from under "list"

    Scenario: Steps that the corrected step adds again keep their results
      When the plan starts
      And the host corrects step "list" with "look again"
      Then the plan is complete
      And step "list" ran twice
      But step "a" ran once

  Rule: An added step can add the next, which makes a loop

    Scenario: Each round is a step, and what follows waits for the last
      Given a plan with the steps:
        | step    | after  | actor | input |
        | page-1  |        | fetch | 1     |
        | collect | page-1 |       |       |
      When the plan starts
      Then the steps ran in the order "page-1, page-2, page-3, page-4, collect"
      And step "collect" got the outputs [2, 3, 4] from under "page-1"

    Scenario: A plan cannot grow past the most steps that it may have
      Given a plan with the steps:
        | step | actor |
        | list | flood |
      When the plan starts
      Then step "list" is failed
      And the plan's error says "a plan has at most 250000 steps"
      And the plan's steps are "list"

  Rule: New steps can take the place of one

    Background:
      Given a plan with the steps:
        | step   | after  |
        | hotel  |        |
        | flight | hotel  |
        | tell   | flight |
      And step "flight" fails for good with "it is sold out"

    Scenario: The new steps stand where it stood, and finished steps do not run again
      When the plan starts
      And the host replaces step "flight" with the steps:
        | step  | after | actor   |
        | train |       | railway |
        | taxi  | train |         |
      Then the plan is complete
      And the plan's steps are "hotel, train, taxi, tell"
      And the steps ran in the order "hotel, flight, train, taxi, tell"
      And step "train" was run by "railway"

    Scenario: A replacement that waits for no known step is refused
      When the plan starts
      And the host replaces step "flight" with the steps:
        | step | after |
        | taxi | ferry |
      Then the call fails with "ferry"
      And the plan's steps are "hotel, flight, tell"

  Rule: New steps wait for the timer and the signal of the step that they replace

    Background:
      Given a plan with the steps:
        | step | delay  | awaits   |
        | pay  | 2 days | approved |

    Scenario: The timer does not start again, and the signal is still needed
      When the plan starts
      And 1 day passes
      And the host replaces step "pay" with the steps:
        | step     |
        | transfer |
      And 30 hours pass
      Then step "transfer" has not run
      When the signal "approved" is sent with true
      Then step "transfer" got the signal true

    Scenario: A wait that is over is not repeated
      Given step "pay" fails for good
      When the plan starts
      And the signal "approved" is sent with true
      And 3 days pass
      And the host replaces step "pay" with the steps:
        | step     |
        | transfer |
      Then the plan is complete
      And step "transfer" got the signal true

    Scenario: New steps may bring their own
      When the plan starts
      And the host replaces step "pay" with the steps:
        | step     | delay  | awaits |
        | transfer | 1 hour | signed |
      And the signal "signed" is sent with true
      And 2 hours pass
      Then the plan is complete
