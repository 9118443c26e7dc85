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

  @needs-ps
  Scenario Outline: SIG<signal> stops the children, and costs no retry
    Given `planloom run ../plan.md --retries 0 --apply --json` is running
    And in time the note "pids" is written
    When it is sent SIG<signal>
    Then it has ended
    And it exits 130
    And its JSON has:
      | /interrupted | true |
    And the processes in the note "pids" have ended
    When I have left the note "go"
    And I run `planloom resume last --json`
    Then its steps are "done x1, done x2"
    And my checkout holds "first, log.txt, second"
    And the note "ran" reads "first"

    Examples:
      | signal |
      | INT    |
      | TERM   |
      | HUP    |

  @needs-ps
  Scenario: A killed owner is noticed at once, and what it left running is stopped
    Given `planloom run ../plan.md --retries 0 --apply` is running
    And in time the note "pids" is written
    And I have copied "../notes/pids" to "../notes/left"
    When it is sent SIGKILL
    And it has ended
    And I run `planloom status last --json`
    Then its steps are "done x1, pending x1"
    And its JSON has:
      | /interrupted | true |
    When I have left the note "go"
    And I run `planloom resume last`
    Then it exits 0
    And the processes in the note "left" have ended
    And the note "ran" reads "first"

  Scenario: Under nohup, a hang-up is ignored
    Given `planloom run ../plan.md` is running under nohup
    And in time the note "pids" is written
    When it is sent SIGHUP
    And 500 ms have passed
    And I have left the note "go"
    Then it has ended
    And it exits 0

  @needs-tmux
  Scenario: A detached plan outlives its terminal
    Given I have started `planloom run ../plan.md --apply --detach` in a terminal
    And in time the command in the terminal exits 0
    And I have closed the terminal
    When I run `planloom resume last --detach --json`
    Then it exits 5
    When I have left the note "go"
    Then in time the plan's status says "applied to main"

  Scenario: A plan that goes on in the background is to be watched, not started again
    When I run `planloom run ../plan.md --apply --detach`
    And I have left the note "go"
    Then it says "Next: planloom watch"
    And in time there is a file "second"

  Scenario: A plan can be resumed in the background, with new settings
    Given I have left the note "go"
    And I have run `planloom new ../plan.md`
    When I run `planloom resume last --apply --detach`
    Then it exits 0
    And in time there is a file "second"

  Scenario: Time spent stopped counts against no timeout
    Given `planloom run ../plan.md --retries 0 --timeout 8s` is running
    And in time the note "pids" is written
    When it is sent SIGSTOP
    And 9000 ms have passed
    And it is sent SIGCONT
    And 500 ms have passed
    And I have left the note "go"
    Then it has ended
    And it exits 0

  Scenario: Twenty processes run plans in one repository at once
    Given a plan whose step runs `touch "$PLANLOOM_PLAN"`
    When I have run `planloom run ../plan.md --apply` 20 times at once
    Then main has 21 commits
    And my checkout is clean

  Scenario Outline: A store that is <what> is refused, and left as it was
    Given I have left the note "go"
    And I have run `planloom --store ../s.db run ../plan.md`
    And the store "../s.db" <damage>
    And I remember the store "../s.db"
    When I run `planloom --store ../s.db resume last`
    Then it exits 6
    And it says "<cause>"
    And the store "../s.db" is as it was

    Examples:
      | what      | damage                         | cause                |
      | truncated | has been cut to 5000 bytes     | damaged              |
      | emptied   | has been cut to 0 bytes        | truncated            |
      | foreign   | has been overwritten with text | not a planloom store |
      | newer     | has the version number 99      | upgrade planloom     |

  Scenario: A store that cannot grow stops the run, and loses nothing
    Given a plan of 30 steps, each of which adds its number to "log.txt"
    When I run `planloom run ../plan.md --apply` while no file can grow past 300 blocks
    Then it exits 6
    And it says "the store"
    When I run `planloom resume last`
    Then it exits 0
    And "log.txt" has gained the numbers from 1 to 30, in order

  @needs-ps
  Scenario: A plan can be cancelled while its owner is suspended
    Given `planloom run ../plan.md` is running
    And in time the note "pids" is written
    When it is sent SIGSTOP
    And I run `planloom cancel last --json` for at most 25 seconds
    Then it exits 0
    And the processes in the note "pids" have ended
    When it is sent SIGCONT
    Then it has ended
    And it exits 5
    And the list of plans says "cancelled"
