Feature: Watching a plan

  Background:
    Given the steps:
      | step | after | does       |
      | pack |       | fails once |
      | ship | pack  |            |

  Scenario: A listener hears nothing before it is on disk
    Given a listener that looks in the file each time that it hears an event
    When the host runs the plan
    Then the listener heard every event in order, and each was in the file by then

  Scenario: A listener that panics harms neither the plan nor other listeners
    Given a listener that panics
    And a listener that looks in the file each time that it hears an event
    When the host runs the plan
    Then the plan is complete
    And the listener heard every event in order, and each was in the file by then

  Scenario Outline: A subscriber follows a plan that <someone> runs
    When the host subscribes to the events after number 0
    And <someone> runs the plan
    Then the subscription gives every event from number 1, and ends

    Examples:
      | someone                          |
      | the host                         |
      | a second engine on the same file |

  Scenario: A late subscriber catches up from where it left off
    When the host runs the plan
    And the host subscribes to the events after number 3
    Then the subscription gives every event from number 4, and ends

  Scenario: Tracing has a span for the plan, each phase, each step and each attempt
    Given the host's own applier
    When the host runs the plan
    Then these spans were opened within the plan's own:
      | phase{phase=strategize}                               |
      | phase{phase=execute}:step{key=pack}:attempt{number=1} |
      | phase{phase=execute}:step{key=pack}:attempt{number=2} |
      | phase{phase=execute}:step{key=ship}:attempt{number=1} |
      | phase{phase=apply}                                    |
