Feature: Approvals, and being told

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
    When I run `planloom approve last >&2 && planloom resume last --json`
    Then it exits 4
    And its steps are "done x1, pending x0"
    When I run `planloom reject last --why 'too terse' >&2 && planloom resume last --json`
    Then its steps are "done x2, pending x0"
    When I run `planloom approve last >&2; planloom resume last >&2; planloom approve last >&2; planloom resume last --json`
    Then it exits 4
    And its JSON has:
      | /approval/point | "apply" |
    And `ls` prints "log.txt"
    And `planloom approve last >&2 && planloom resume last >&2 && cat 1.txt 2.txt` prints "1, 0"

  Scenario Outline: <way> does not get round a missing approval of <point>
    Given I have run `planloom run ../plan.md --approve <point> --apply || true`
    When I run `planloom <way>`
    Then it exits <code>
    And `ls; cat $NOTES/calls 2>/dev/null | wc -l` prints "log.txt, <calls>"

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
    Given I have run `planloom run ../plan.md --approve apply && planloom approve last && <change>`
    When I run `planloom apply last`
    Then it exits 4
    And `test ! -e 1.txt` succeeds

    Examples:
      | what                | change                                       |
      | a step is corrected | planloom correct last 1 --with same          |
      | the target moves    | touch x && git add x && git commit -qm Moved |
      | the target changes  | planloom resume last --into other            |

  Scenario Outline: A rejected <point> waits until it is corrected
    Given I have run `planloom run ../plan.md --approve <point> --apply || planloom reject last --why 'not today'`
    When I run `planloom approve last`
    Then it exits 5
    When I run `planloom resume last`
    Then it exits 4
    And it says "was rejected: not today"
    When I run `planloom correct last 1 --with 'too terse'; planloom resume last; planloom approve last && planloom resume last`
    Then it exits 0
    And `cat 1.txt` prints "1"

    Examples:
      | point    |
      | strategy |
      | apply    |

  Scenario: An answer to something else is refused
    Given I have run `planloom run ../plan.md --approve strategy || true`
    When I run `planloom approve last --subject 0123`
    Then it exits 5
    And it says "has changed since that was shown"

  @needs-tmux
  Scenario: On a terminal, run asks in place and can show the diff
    Given I have run `tmux -S $NOTES/tmux new -d -x 150 -y 90 'planloom run ../plan.md --approve steps,apply --apply; echo "exit $?" > $NOTES/ended'`
    When in time `tmux -S $NOTES/tmux capture-pane -p | grep 'approve?'` succeeds
    And I have run `tmux -S $NOTES/tmux send-keys d Enter`
    And in time `tmux -S $NOTES/tmux capture-pane -p | grep '+++ b/1.txt'` succeeds
    And I have run `tmux -S $NOTES/tmux send-keys n Enter 'too terse' Enter y Enter y Enter y Enter`
    Then in time `grep 'exit 0' $NOTES/ended` succeeds
    And `cat 1.txt 2.txt` prints "1, 0"

  Scenario: Each stop is told once, with the plan on stdin
    Given the file "planloom.toml":
      """
      notify = 'echo "$PLANLOOM_MESSAGE" >> $NOTES/messages; cat > $NOTES/document'
      """
    When I run `planloom run ../plan.md --approve apply --apply; planloom approve last; planloom apply last; planloom apply last; cat $NOTES/document > $NOTES/kept`
    Then `cut -d' ' -f5-8 $NOTES/messages` prints "is waiting in apply;, is applied to main,"
    When I run `cat $NOTES/kept`
    Then its JSON has:
      | /state | "applied" |
    When I run `planloom run ../plan.md --agent-cmd false --retries 0; planloom cancel last`
    Then `tail -2 $NOTES/messages | cut -d' ' -f6` prints "errored, cancelled"

  Scenario: A notice that fails is only a warning
    When I run `planloom run ../plan.md --notify 'echo no network; exit 7'`
    Then it exits 0
    And it says "warning: the --notify command failed: it exited with code 7 no network"
