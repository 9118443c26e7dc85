Feature: A host with no git runs plans
  The host's actor answers with its step's name and the outputs that it was handed.
  "The record" is read through a new connection to the SQLite file.

  Scenario: Typed steps hand their outputs to the steps that wait for them
    Given the steps:
      | step  | after     |
      | order |           |
      | pay   | order     |
      | pack  | order     |
      | ship  | pay, pack |
    When the host runs the plan
    Then the plan is complete
    And the record shows:
      | step  | output                       |
      | order | order                        |
      | pay   | pay(order)                   |
      | pack  | pack(order)                  |
      | ship  | ship(pack(order) pay(order)) |

  Scenario: A written plan runs from top to bottom, without the steps that are ticked
    Given the written plan:
      """
      - [ ] Pack the order
      - [ ] Ship it
      - [x] Thank the customer
      """
    When the host runs the plan
    Then the plan is complete
    And the record shows:
      | step | state   | output |
      | 1    | done    | 1      |
      | 2    | done    | 2(1)   |
      | 3    | skipped |        |

  Scenario: Many plans run at once on one engine
    Given the steps:
      | step | after |
      | pack |       |
      | ship | pack  |
    When the host runs 64 such plans, whose steps each wait for all the others' to start
    Then 64 plans are complete, and in each "ship" gave "ship(pack)"

  Scenario: A plan for an actor that is not registered is refused
    Given the plan names the actor "courier"
    When the host tries to create the plan
    Then the error is of the kind "validation", and says "courier"
    And no plan is on record

  Scenario Outline: A `<notation>` line is refused unless the host allows commands
    Given the written plan:
      """
      - Print the label
        <notation> `echo label`
      """
    When the host tries to create the plan
    Then the error is of the kind "validation", and says "commands are not allowed"
    And its hint says "with_commands"
    And no plan is on record

    Examples:
      | notation |
      | shell:   |
      | check:   |

  @git
  Scenario: Commands run once the host allows them
    Given the host allows commands
    And the plan names the runtime actor
    And a directory sandbox, with changesets in memory
    And the written plan:
      """
      - Print the label
        shell: `printf fragile > label`
        check: `test -s label`
      """
    When the host runs the plan
    Then the plan is complete
    And the finished files are:
      | label | fragile |
