Feature: Stopping, crashing and carrying on

  Background:
    Given a repository
    And the plan:
      """
      - [ ] First
        shell: `echo first >> "$NOTES/ran"; touch first`
      - [ ] Second
        shell: `setsid sleep 600 & echo $$,$! > "$NOTES/pids"; until [ -e "$NOTES/go" ]; do sleep 0.05; done; touch second`
      """

  Scenario Outline: SIG<signal> stops the children, and costs no retry
    Given `planloom run ../plan.md --retries 0 --apply --json` is running
    And in time `test -s "$NOTES/pids"` succeeds
    When it is sent SIG<signal>
    Then it has ended
    And it exits 130
    And its JSON has:
      | /interrupted | true |
    And `! ps -o stat= -p "$(cat "$NOTES/pids")" | grep -v Z` succeeds
    When I run `touch "$NOTES/go"; planloom resume last --json`
    Then its steps are "done x1, done x2"
    And `ls; cat "$NOTES/ran"` prints "first, log.txt, second, first"

    Examples:
      | signal |
      | INT    |
      | TERM   |
      | HUP    |

  Scenario: A killed owner is noticed at once, and what it left running is stopped
    Given `planloom run ../plan.md --retries 0 --apply` is running
    And in time `test -s "$NOTES/pids" && cp "$NOTES/pids" "$NOTES/left"` succeeds
    When it is sent SIGKILL
    And it has ended
    And I run `planloom status last --json`
    Then its steps are "done x1, pending x1"
    And its JSON has:
      | /interrupted | true |
    When I run `touch "$NOTES/go"; planloom resume last`
    Then it exits 0
    And `! ps -o stat= -p "$(cat "$NOTES/left")" | grep -v Z` succeeds
    And `cat "$NOTES/ran"` prints "first"

  Scenario: Under nohup, a hang-up is ignored
    Given `nohup planloom run ../plan.md` is running
    And in time `test -s "$NOTES/pids"` succeeds
    When it is sent SIGHUP
    And I have run `sleep 0.5; touch "$NOTES/go"`
    Then it has ended
    And it exits 0

  @needs-tmux
  Scenario: A detached plan outlives its terminal
    Given I have run `tmux -S "$NOTES/tmux" -f /dev/null new -d 'planloom run ../plan.md --apply --detach; touch "$NOTES/back"; sleep 60'`
    And in time `test -e "$NOTES/back" && tmux -S "$NOTES/tmux" kill-server` succeeds
    When I run `planloom resume last --detach --json`
    Then it exits 5
    When I have run `touch "$NOTES/go"`
    Then in time `planloom status last | grep 'applied to main'` succeeds

  Scenario: A plan that goes on in the background is to be watched, not started again
    When I run `planloom run ../plan.md --apply --detach; touch "$NOTES/go"`
    Then it says "Next: planloom status"
    And in time `test -e second` succeeds

  Scenario: A plan can be resumed in the background, with new settings
    Given I have run `touch "$NOTES/go"; planloom new ../plan.md`
    When I run `planloom resume last --apply --detach`
    Then it exits 0
    And in time `test -e second` succeeds

  Scenario: Time spent stopped counts against no timeout
    Given `planloom run ../plan.md --retries 0 --timeout 8s` is running
    And in time `test -s "$NOTES/pids"` succeeds
    When it is sent SIGSTOP
    And I have run `sleep 9`
    And it is sent SIGCONT
    And I have run `sleep 0.5; touch "$NOTES/go"`
    Then it has ended
    And it exits 0

  Scenario: Twenty processes run plans in one repository at once
    Given I have run `printf 'Write\n  shell: \140touch "$PLANLOOM_PLAN"\140\n' > ../plan.md`
    When I run `for n in $(seq 20); do { planloom run ../plan.md --apply || echo "gave up"; } & done; wait`
    Then it does not say "gave up"
    And `git rev-list --count main; git status --porcelain` prints "21"

  Scenario Outline: A store that is <what> is refused, and left as it was
    Given I have run `touch "$NOTES/go"; planloom --store ../s.db run ../plan.md && <damage> && cp ../s.db ../before`
    When I run `planloom --store ../s.db resume last`
    Then it exits 6
    And it says "<cause>"
    And `cmp ../s.db ../before` succeeds

    Examples:
      | what      | damage                                                    | cause                |
      | truncated | truncate -s 5000 ../s.db                                  | damaged              |
      | emptied   | truncate -s 0 ../s.db                                     | truncated            |
      | foreign   | seq 5000 > ../s.db                                        | not a planloom store |
      | newer     | printf 'c' > ../v && dd if=../v of=../s.db bs=1 seek=63 conv=notrunc | upgrade planloom |

  Scenario: A store that cannot grow stops the run, and loses nothing
    Given I have run `for n in $(seq 30); do printf 'Step\n  shell: \140echo $PLANLOOM_STEP >> log.txt\140\n'; done > ../plan.md`
    When I run `trap '' XFSZ; ulimit -f 300; planloom run ../plan.md --apply`
    Then it exits 6
    And it says "the store"
    When I run `planloom resume last`
    Then it exits 0
    And `(echo start; seq 30) | cmp - log.txt` succeeds

  Scenario: A plan can be cancelled while its owner is suspended
    Given `planloom run ../plan.md` is running
    And in time `test -s "$NOTES/pids"` succeeds
    When it is sent SIGSTOP
    And I run `timeout 25 planloom cancel last --json`
    Then it exits 0
    And `! ps -o stat= -p "$(cat "$NOTES/pids")" | grep -v Z` succeeds
    When it is sent SIGCONT
    Then it has ended
    And it exits 5
    And `planloom list | grep cancelled` succeeds
