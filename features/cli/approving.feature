Feature: Approvals, and being told
  Each step's file counts how often its prompt says "too terse". The reason for a rejection reaches later steps too.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Write one
      - [ ] Write two
      """
    And the agent:
      """
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      grep -c 'too terse' > "$PLANLOOM_STEP.txt" || true
      """

  Scenario: A plan waits at each point, with no process running
    When I run `planloom run ../plan.md --approve strategy,steps,apply --apply --json`
    Then it exits 4
    And its steps are "pending x0, pending x0"
    And its JSON has:
      | /state          | "waiting"  |
      | /approval/point | "strategy" |
    When I have run `planloom approve last`
    And I run `planloom resume last --json`
    Then it exits 4
    And its steps are "done x1, pending x0"
    When I have run `planloom reject last --why 'too terse'`
    And I run `planloom resume last --json`
    Then its steps are "done x2, pending x0"
    When I have run `planloom approve last`
    And I have run `planloom resume last`, which exits 4
    And I have run `planloom approve last`
    And I run `planloom resume last --json`
    Then it exits 4
    And its JSON has:
      | /approval/point | "apply" |
    And my checkout holds "log.txt"
    When I have run `planloom approve last`
    And I have run `planloom resume last`
    Then the file "1.txt" reads "1"
    And the file "2.txt" reads "1"

  Scenario Outline: <way> does not get round a missing approval of <point>
    Given I have run `planloom run ../plan.md --approve <point> --apply`, which stops short
    When I run `planloom <way>`
    Then it exits <code>
    And my checkout holds "log.txt"
    And the agent was called <calls> times

    Examples:
      | point    | way                         | code | calls |
      | strategy | resume last                 | 4    | 0     |
      | strategy | resume last --approve apply | 4    | 0     |
      | strategy | execute last                | 5    | 0     |
      | steps    | resume last --jobs 2        | 4    | 1     |
      | steps    | apply last                  | 5    | 1     |
      | steps    | correct last 2 --with x     | 4    | 1     |
      | apply    | apply last                  | 4    | 2     |
      | apply    | resume last --apply         | 4    | 2     |

  Scenario Outline: An approval of Apply lapses when <what>
    Given I have run `planloom run ../plan.md --approve apply`
    And I have run `planloom approve last`
    And <change>
    When I run `planloom apply last`
    Then it exits 4
    And there is no file "1.txt"

    Examples:
      | what                | change                                           |
      | a step is corrected | I have run `planloom correct last 1 --with same` |
      | the target moves    | I have committed a new file "x" as "Moved"       |
      | the target changes  | I have run `planloom resume last --into other`   |

  Scenario Outline: A rejected <point> waits until it is corrected
    Given I have run `planloom run ../plan.md --approve <point> --apply`, which exits 4
    And I have run `planloom reject last --why 'not today'`
    When I run `planloom approve last`
    Then it exits 5
    When I run `planloom resume last`
    Then it exits 4
    And it says "was rejected: not today"
    When I run `planloom correct last 1 --with 'too terse'`
    And I run `planloom resume last`
    And I have run `planloom approve last`
    And I run `planloom resume last`
    Then it exits 0
    And the file "1.txt" reads "1"

    Examples:
      | point    |
      | strategy |
      | apply    |

  Scenario: An answer to something else is refused
    Given I have run `planloom run ../plan.md --approve strategy`, which stops short
    When I run `planloom approve last --subject 0123`
    Then it exits 5
    And it says "has changed since that was shown"

  @needs-tmux
  Scenario: On a terminal, run asks in place and can show the diff
    Given I have started `planloom run ../plan.md --approve steps,apply --apply` in a terminal
    When in time the terminal shows "approve?"
    And I answer "d"
    Then in time the terminal shows "+++ b/1.txt"
    When I answer "n, too terse, y, y, y"
    Then in time the command in the terminal exits 0
    And the file "1.txt" reads "1"
    And the file "2.txt" reads "1"

  Scenario: Each stop is told once, with the plan on stdin
    Given the file "planloom.toml":
      """
      notify = 'echo "$PLANLOOM_MESSAGE" >> $NOTES/messages; cat > $NOTES/document'
      """
    When I have run `planloom run ../plan.md --approve apply --apply`, which exits 4
    And I have run `planloom approve last`
    And I have run `planloom apply last`
    And I have run `planloom apply last`
    Then the notices so far say that the plan:
      | is waiting in apply; |
      | is applied to main,  |
    When I read the note "document"
    Then its JSON has:
      | /state | "applied" |
    When I have run `planloom run ../plan.md --agent-cmd false --retries 0`, which exits 1
    And I have run `planloom cancel last`
    Then the notices so far say that the plan:
      | is waiting in apply; |
      | is applied to main,  |
      | is errored           |
      | is cancelled         |

  Scenario: A notice that fails is only a warning
    When I run `planloom run ../plan.md --notify 'echo no network; exit 7'`
    Then it exits 0
    And it says "warning: the --notify command failed: it exited with code 7 no network"
