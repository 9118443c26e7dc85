Feature: A host's plans, seen from the command line
  A program that uses the library keeps its plans in `../shop.db`. The command has none of its actors, and is in no repository.

  Rule: An order that sleeps

    Background:
      Given a shop's plan $ORDER, which sleeps, and has the child plan $CHILD

    Scenario: A signal reaches it, and the host carries it on
      When I run `planloom signal $ORDER answer '"yes"' --store ../shop.db`
      Then it exits 0
      And it says "The program that made the plan carries it on"
      And it does not say "resume"
      When the shop has carried its plan on
      And I run `planloom status $ORDER --json --store ../shop.db`
      Then its JSON has:
        | /steps/4/output/signal | "yes" |
        | /awaited_signals       | []    |

    Scenario: `status` shows what each step waits for, and added steps under their adder
      Given the shop's store is my store
      When I run `planloom status $ORDER`
      Then the output matches the snapshot "status_of_an_order"
      And it says "step ship waits for child plan" followed by $CHILD
      When I run `planloom status $CHILD`
      Then it says "child of: plan" followed by $ORDER
      When I run `planloom status $ORDER --json`
      Then its JSON has:
        | /state               | "sleeping"                              |
        | /awaited_signals     | [{"step": "confirm", "name": "answer"}] |
        | /steps/5/skip_reason | "there is no paper"                     |
        | /steps/9/added_by    | "lamp"                                  |
        | /undo                | null                                    |
      And its JSON has $CHILD at /steps/3/child
      And its JSON has a time 2 days from now at /steps/4/deadline_at
      And its JSON has a time 3 days from now at /steps/6/due_at
      And its JSON has a time 2 days from now at /wakes_at
      When I run `planloom status $CHILD --json`
      Then its JSON has $ORDER at /parent/id

    Scenario: So does `tree`
      Given the shop's store is my store
      When I run `planloom tree $ORDER`
      Then the output matches the snapshot "tree_of_an_order"
      When I run `planloom tree $ORDER --format mermaid`
      Then it says "n2 -- adds --> n7"
      And the output has the line "    n4["confirm Confirm the address<br>waits for the signal answer, at most until …"]:::waiting"
      When I run `planloom tree $ORDER --json`
      Then its JSON has:
        | /decisions/7/added_by | "find"   |
        | /decisions/4/wait_for | "answer" |

    Scenario: `explain` tells each step's part
      Given the shop's store is my store
      Then `planloom explain $ORDER bulb` says "step lamp added it"
      And `planloom explain $ORDER find` says "What it added"
      And `planloom explain $ORDER review` says "it runs only if /large of step pay is true, and it is false"
      And `planloom explain $ORDER remind` says "delay: 3days"
      When I run `planloom explain $ORDER ship`
      Then it says "started child plan" followed by $CHILD
      And it does not say "interrupted"
      When I run `planloom explain $ORDER find --json`
      Then its JSON has:
        | /added | ["book", "lamp"] |

    Scenario: `list`, `log` and `report` show it too
      Given the shop's store is my store
      When I run `planloom list --state sleeping`
      Then the output has the line "… sleeping … Order 81 (wakes at …)"
      When I run `planloom list --json`
      Then its JSON has a time 2 days from now at /plans/0/wakes_at
      When I run `planloom log $ORDER --follow` for at most 60 seconds
      Then it exits 0
      And it says "step find done: Find the goods; it added book, lamp"
      And it says "step wrap was skipped: there is no paper"
      When I run `planloom log $CHILD`
      Then it says "for step ship of plan" followed by $ORDER
      When I run `planloom report $ORDER`
      Then it says "- Step confirm (Confirm the address) waits for the signal answer, at most until"
      And it says "- Step wrap (Wrap a gift) was skipped: there is no paper"
      And it says "| bulb Add a bulb | done, added by lamp |"

    Scenario: An undo that has stopped shows how far it came
      Given the shop's store is my store
      And the shop has begun to undo its plan, and its refund has failed
      When I run `planloom status $ORDER`
      Then it says "state: errored in its undo"
      And it says "undo: 2 of 3 reversed; the undo of step pay failed: the bank is closed"
      And it does not say "waits"
      And `planloom report $ORDER` says "Undo: 2 of 3 reversed"
      And `planloom tree $ORDER` says "undo: 2 of 3 reversed"
      And `planloom explain $ORDER pay` says "the undo of step pay failed: the bank is closed"
      When I run `planloom status $ORDER --json`
      Then its JSON has:
        | /undo          | {"cause": null, "reversed": 2, "total": 3, "step": "pay"} |
        | /steps/2/state | "undone"                                                  |

    Scenario: An undone plan has ended
      Given the shop's store is my store
      And the shop has undone its plan
      When I run `planloom list --state undone`
      Then it lists plans that are "undone, undone"
      And `planloom status $ORDER` says "undo: 3 of 3 reversed"
      When I run `planloom signal $ORDER answer`
      Then it exits 5

    Scenario: The page shows the waits, and links the two plans
      Given the shop's store is my store
      And the page is served
      Then in a browser, I follow the order to its child and back

    Scenario: The page shows the undo
      Given the shop's store is my store
      And the shop has begun to undo its plan, and its refund has failed
      And the page is served
      Then in a browser, I see how far the undo has come

  Rule: Other plans

    Background:
      Given the shop's store is my store

    Scenario: A deadline that came first is told
      Given a shop's plan whose step has reached its deadline with no signal
      Then the plan's status says "the signal answer did not come in time"
      And the plan's report says "reached its deadline with no signal"
      When I run `planloom status last --json`
      Then its JSON has:
        | /steps/0/deadline_passed | true |

    Scenario: A followed log stays through a short sleep
      Given the shop is running a plan that has begun a short sleep
      When I run `planloom log last --follow` for at most 60 seconds
      Then it says "step cool done"

    Scenario: What is shown of a large plan grows only with its steps
      Given a shop's plan with a long loop, and two fan-outs of 2000 steps each
      When I run `planloom tree last`
      Then no line of the output has over 100 characters
      When I run `planloom status last`
      Then no line of the output has over 200 characters
      When I run `planloom status last --json`
      Then the output is under 4000000 bytes
      When I run `planloom tree last --json`
      Then the output is under 4000000 bytes
