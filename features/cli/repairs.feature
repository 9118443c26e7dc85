Feature: Repairs after a correction
  A repair has been paid for, so it is replayed. It drops out only if it conflicts or is not needed.

  The tests want both "schema.txt" and "index.txt". Each repair adds the first that is missing.

  Background:
    Given a repository
    And the committed file "tests.sh":
      """
      [ ! -e "$NOTES/hold" ] || { echo > "$NOTES/testing"; sleep 600; }
      [ ! -e code.txt ] || [ -e schema.txt -a -e index.txt ]
      """
    And the file "planloom.toml":
      """
      test = "sh tests.sh"
      trust-exit-code = true
      """
    And the plan:
      """
      - [ ] Write the code
      """
    And the agent:
      """
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      cat > "$NOTES/prompt-$PLANLOOM_STEP"
      [ ! -e "$NOTES/hook" ] || . "$NOTES/hook"
      case $PLANLOOM_STEP in
        1) echo "version $PLANLOOM_ATTEMPT" > code.txt ;;
        *) if [ -e schema.txt ]; then echo repaired > index.txt; else echo repaired > schema.txt; fi ;;
      esac
      """

  Rule: A repair that still fits is replayed

    Background:
      Given I have run `planloom run ../plan.md --repairs 2`
      And I count the agent's calls from here

    Scenario: A correction pays for the corrected step alone, as was foreseen
      When I run `planloom correct last 1 --with 'Be brief' --dry-run --json`
      Then its JSON has:
        | /rerun    | ["1"]                    |
        | /replayed | ["repair-1", "repair-2"] |
        | /dropped  | []                       |
      When I run `planloom correct last 1 --with 'Be brief' --dry-run`
      Then it says "A repair (repair-1, repair-2) drops out if it conflicts or is not needed"
      When I run `planloom correct last 1 --with 'Be brief' --json`
      Then its JSON has:
        | /replayed     | ["repair-1", "repair-2"] |
        | /gate/verdict | "passed"                 |
      And the agent was called for step 1
      When I have run `planloom apply last`
      Then the file "code.txt" reads "version 2"
      And the file "index.txt" reads "repaired"

    Scenario: So does a revision, and a correction after it
      Given I have replaced "the code" with "the code well" in "../plan.md"
      When I have run `planloom revise last ../plan.md`
      And I run `planloom correct last 1 --with 'Be brief' --json`
      Then its JSON has:
        | /replayed | ["repair-1", "repair-2"] |
      And the agent was called for steps 1 and 1

    @needs-curl
    Scenario: The page's preview accounts for them
      Given the page is served
      When I post "step=1&with=more" to "/plans/last/preview"
      Then it says "A repair (repair-1, repair-2) drops out if it conflicts or is not needed"

    Scenario: Repairs that are not needed drop out
      Given the agent now writes only "other.txt"
      When I run `planloom correct last 1 --with 'Do without code' --json`
      Then its JSON has:
        | /dropped | ["repair-1", "repair-2"] |
      And its steps are "done x2"
      And it says "step repair-1 drops out: the tests pass without it"

    Scenario: A repair that conflicts drops out alone
      Given the agent also runs `echo mine > schema.txt`
      When I run `planloom correct last 1 --with 'Add the schema' --json`
      Then it exits 0
      And its JSON has:
        | /dropped  | ["repair-1"] |
        | /replayed | ["repair-2"] |
      And it says "step repair-1 drops out: when it was replayed, its changes conflicted in schema.txt"
      And the agent was called for step 1

    Scenario: Replayed repairs leave the corrected work all of its own
      Given step 1 now makes the tests want "more.txt", which only a repair adds
      When I run `planloom correct last 1 --with 'Want more' --json`
      Then its JSON has:
        | /rerun    | ["1", "repair-3"]        |
        | /replayed | ["repair-1", "repair-2"] |

    Scenario: With --rerun-all they are dropped, as was foreseen
      When I run `planloom correct last 1 --with 'Be brief' --rerun-all --dry-run --json`
      Then its JSON has:
        | /dropped | ["repair-1", "repair-2"] |
      When I run `planloom correct last 1 --with 'Be brief' --rerun-all --dry-run`
      Then it says "dropped: repair-1, repair-2"
      And it says "New repairs may be needed"
      When I have run `planloom correct last 1 --with 'Be brief' --rerun-all`
      Then the agent was called for steps 1, repair-1 and repair-2

    Scenario Outline: SIG<signal> while a repair's need is tested loses nothing
      Given I have left the note "hold"
      And `planloom correct last 1 --with 'Be brief'` is running
      And in time there is a note "testing"
      When it is sent SIG<signal>
      And it has ended
      And I have removed the note "hold"
      And I run `planloom resume last --json`
      Then it exits 0
      And its steps are "done x2, done x1, done x1"
      And the agent was called for step 1

      Examples:
        | signal |
        | INT    |
        | KILL   |

  Rule: A repair that has no result was told of work that is gone

    Scenario: A blocked repair does not run again once the cause is corrected
      Given a repair's agent also runs `exec echo 'BLOCKED: step 1 is wrong'`
      And I have run `planloom run ../plan.md`, which exits 4
      And the agent also runs `touch schema.txt index.txt`
      When I run `planloom correct last 1 --with 'Add the schema and its index' --json`
      Then it exits 0
      And its steps are "done x2"
      And the agent was called for steps 1, repair-1 and 1

  Rule: Tests cannot tell whether a reviewer's finding still holds

    Scenario: A repair that answered a review is replayed, and the whole change is reviewed again
      Given the reviewer:
        """
        [ $step = all -a ! -e schema.txt ] && finds must_fix 'There is no schema'
        passes
        """
      And I have run `planloom run ../plan.md --test true`
      When I run `planloom correct last 1 --with 'Be brief' --json`
      Then it exits 0
      And its JSON has:
        | /replayed | ["repair-1"] |
      And the agent was called for steps 1, repair-1 and 1
      And the reviews were of "1, all, repair-1, all, 1, all"

    Scenario: One that disputed the finding is kept, so that the reviewer reads its reason
      Given a repair's agent also runs `exec echo 'NO CHANGE: it needs no schema'`
      And the reviewer:
        """
        [ $step != all ] || grep -q 'it needs no schema' "$PLANLOOM_PROMPT_FILE" || finds must_fix 'There is no schema'
        passes
        """
      And I have run `planloom run ../plan.md --test true`
      When I run `planloom correct last 1 --with 'Be brief'`
      Then it exits 0
      And the agent was called for steps 1, repair-1 and 1
