Feature: An agent goes on from its files
  Work that has been paid for is not thrown away, unless it is itself in doubt.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Add billing
        check: `test -e "$NOTES/good"`
      """
    And the agent:
      """
      cat > "$NOTES/prompt-$PLANLOOM_STEP-$PLANLOOM_ATTEMPT"
      echo "$PLANLOOM_ATTEMPT" >> work.txt
      paste -sd+ work.txt >> "$NOTES/work"
      [ ! -e "$NOTES/hook" ] || . "$NOTES/hook"
      """

  Scenario: After a failed check it goes on, but the last of several retries starts clean
    When I run `planloom run ../plan.md --retries 3`
    Then the note "work" reads "1, 1+2, 1+2+3, 4"
    And the prompt of attempt 2 of step 1 says "You go on from the files that you left"
    And the prompt of attempt 4 of step 1 says "the files no longer hold this"

  Scenario: An only retry goes on, and so does a resumed step, and all of it lands as one commit
    Given I have run `planloom run ../plan.md --retries 1 --setup 'echo ready > ready.txt' --apply`, which exits 1
    And I have left the note "good"
    When I run `planloom resume last`
    Then the file "work.txt" reads "1, 2, 3"
    And my checkout holds "log.txt, work.txt"
    And main has 2 commits

  Scenario Outline: After <ending>, the next attempt <starts>
    Given I have left the note "good"
    And the first attempt also runs `<script>`
    When I run `planloom run ../plan.md --timeout 5s --invariant "$(printf 'Keep the log\nprotect: \140log.txt\140')"`
    And I run `planloom resume last`
    Then the note "work" reads "<work>"

    Examples:
      | ending                        | script                  | starts       | work   |
      | a timeout                     | sleep 600               | goes on      | 1, 1+2 |
      | the agent's own failure       | exit 1                  | starts clean | 1, 2   |
      | a question                    | echo 'BLOCKED: no key'  | goes on      | 1, 1+2 |
      | a change to a protected file  | echo more >> log.txt    | starts clean | 1, 2   |

  Scenario: After Ctrl-C it goes on
    Given I have left the note "good"
    And the first attempt also runs `sleep 600`
    And `planloom run ../plan.md --retries 0` is running
    And in time the note "work" is written
    When it is sent SIGINT
    And it has ended
    Then the diff of step 1 shows "+1"
    When I run `planloom resume last`
    Then it exits 0
    And the note "work" reads "1, 1+2"

  Scenario: After a rate limit it goes on
    Given I have left the note "good"
    And agents that replay `limit touch half.txt, works touch rest.txt`
    When I run `planloom run ../plan.md --agent codex --apply`
    Then my checkout holds "half.txt, log.txt, rest.txt"

  Scenario: The answer to a question finds the files that were left
    Given I have left the note "good"
    And the first attempt also runs `echo 'BLOCKED: cards or cash?'`
    And I have run `planloom run ../plan.md`, which exits 4
    When I run `planloom correct last 1 --with Cash`
    Then the note "work" reads "1, 1+2"

  Scenario Outline: An agent that adds nothing to its files, and says "<words>", <ending>
    Given the plan:
      """
      - [ ] Add billing
      """
    And the agent:
      """
      [ -e half.txt ] && exec echo '<words>'
      touch half.txt
      sleep 600
      """
    When I run `planloom run ../plan.md --timeout 3s --apply`
    Then it exits <code>
    And my checkout holds "<files>"

    Examples:
      | words                   | ending           | code | files             |
      | Cards or cash?          | has not finished | 4    | log.txt           |
      | I ran out of ideas.     | has not finished | 4    | log.txt           |
      | NO CHANGE: it was whole | has finished     | 0    | half.txt, log.txt |

  Scenario: Files are not carried over if one of them may not land
    Given I have left the note "good"
    And the first attempt writes a file of 51 MB, and hangs
    When I run `planloom run ../plan.md --timeout 5s`
    Then the note "work" reads "1, 2"

  Scenario: With --retry-from clean, every attempt starts clean
    When I run `planloom run ../plan.md --retries 2 --retry-from clean`
    Then the note "work" reads "1, 2, 3"

  Scenario: A shell step always starts clean
    Given the plan:
      """
      - [ ] Count
        shell: `echo "$PLANLOOM_ATTEMPT" >> work.txt; cat work.txt >> "$NOTES/work"`
        check: `false`
      """
    When I run `planloom run ../plan.md --retries 2`
    Then the note "work" reads "1, 2, 3"

  Scenario: Files are not carried over to a step that was reworded
    Given I have run `planloom run ../plan.md --retries 0`, which exits 1
    And I have replaced "Add billing" with "Add shipping" in "../plan.md"
    When I run `planloom revise last ../plan.md`
    Then the note "work" does not say "+"
