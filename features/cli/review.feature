Feature: Review
  Tests cannot see that a step did only part of its task, so a second agent reads each change.

  In a reviewer's script, `passes` answers with no findings, and `finds SEVERITY TEXT` with one.
  `$step` is the step's key, or "all" for the whole plan.

  Background:
    Given a repository
    And the plan:
      """
      # Billing

      ## Invariants
      - Keep it small

      ## Tasks
      - [ ] Add billing
        Write invoices.txt and refunds.txt.
      - [ ] Describe it
      """
    And the agent:
      """
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      prompt="$NOTES/prompt-$PLANLOOM_STEP-$PLANLOOM_ATTEMPT"
      cat > "$prompt"
      case $PLANLOOM_STEP in
        1) if [ -e invoices.txt ]; then echo refund > refunds.txt; else echo invoice > invoices.txt; fi ;;
        *) echo "$PLANLOOM_STEP" > "$PLANLOOM_STEP.txt" ;;
      esac
      echo "I did all of it, in attempt $PLANLOOM_ATTEMPT."
      """

  Rule: What must be fixed goes back to the author

    Scenario: An author that does half a step is sent back, and the whole step lands
      Given the reviewer:
        """
        [ -e refunds.txt ] || finds must_fix 'There are no refunds'
        passes
        """
      When I run `planloom run ../plan.md --retries 0 --apply --json`
      Then it exits 0
      And its steps are "done x2, done x1"
      And my checkout holds "2.txt, invoices.txt, log.txt, refunds.txt"
      And main has 3 commits
      And the reviews were of "1, 1, 2, all"
      And the prompt of attempt 2 of step 1 says "must fix: log.txt:1: There are no refunds"
      And the prompt of attempt 2 of step 1 says "You go on from the files that you left"
      And the explanation of step 1 says "in round 1, the reviewer found 1 thing to fix"
      And the explanation of step 1 says "in round 2, the reviewer found nothing"
      But the plan's report does not say "retried"

    Scenario: An author that fails in a later round keeps the work that was reviewed
      Given the agent:
        """
        echo "$PLANLOOM_ATTEMPT" >> "$PLANLOOM_STEP.txt"
        [ "$PLANLOOM_ATTEMPT" != 2 ]
        """
      And the reviewer:
        """
        [ $step$call = 11 ] && finds must_fix 'It is too short'
        passes
        """
      When I have run `planloom run ../plan.md --apply`
      Then the file "1.txt" reads "1, 3"

    Scenario: The reviewer gets the step, the invariants, the diff and the author's word
      Given the reviewer:
        """
        echo "$PLANLOOM_ROLE" > "$NOTES/role"
        cmp "$PLANLOOM_PROMPT_FILE" "$NOTES/review-$step-$call" || exit
        [ -e refunds.txt ] || finds must_fix 'There are no refunds'
        passes
        """
      When I have run `planloom run ../plan.md`
      Then the note "role" reads "review"
      And the prompt of review 1 of step 1 says "Write invoices.txt and refunds.txt."
      And the prompt of review 1 of step 1 says "- Keep it small"
      And the prompt of review 1 of step 1 has the line "+invoice"
      And the prompt of review 1 of step 1 says "unproven" and then "I did all of it, in attempt 1.", once each
      And the prompt of review 2 of step 1 says "There are no refunds" and then "What has changed since", once each
      And the prompt of review 2 of step 1 says "+refund" on 2 lines
      And the prompt of review 2 of step 1 says "+invoice" on 1 line

    Scenario: What the reviewer changes is discarded
      Given the reviewer:
        """
        echo meddled | tee -a invoices.txt > scratch.txt
        passes
        """
      When I have run `planloom run ../plan.md --apply`
      Then my checkout holds "2.txt, invoices.txt, log.txt"
      And the file "invoices.txt" reads "invoice"

    Scenario: Work that fails its check does not reach the reviewer, nor does a shell step
      Given the plan:
        """
        - [ ] Add billing
          check: `test -e refunds.txt`
        - [ ] Stamp it
          shell: `touch stamp`
        """
      And the reviewer:
        """
        passes
        """
      When I run `planloom run ../plan.md --json`
      Then its steps are "done x2, done x1"
      And the reviews were of "1, all"

    Scenario: Notes are shown, and send nothing back
      Given the reviewer:
        """
        finds note "Name $step better"
        """
      When I run `planloom run ../plan.md --apply --json`
      Then it exits 0
      And its steps are "done x1, done x1"
      And its JSON has:
        | /steps/0/findings | [{"severity":"note","file":"log.txt","line":1,"text":"Name 1 better"}] |
        | /findings/0/text  | "Name all better"                                                      |
      And the plan's status says "step 2, note: log.txt:1: Name 2 better"
      And the plan's report says "the whole change, note: log.txt:1: Name all better"
      And the log of step 1 says "[the reviewer]"

    Scenario: An author may dispute a finding, and change nothing
      Given the agent:
        """
        echo invoice > invoices.txt
        if grep -q 'There are no refunds'; then echo 'Refunds are for the next step.'; fi
        """
      And the plan:
        """
        - [ ] Add billing
        """
      And the reviewer:
        """
        grep -q 'Refunds are for the next step' "$PLANLOOM_PROMPT_FILE" || finds must_fix 'There are no refunds'
        passes
        """
      When I run `planloom run ../plan.md --apply --json`
      Then it exits 0
      And its steps are "done x2"
      And the prompt of review 2 of step 1 says "No file was changed."

  Rule: After the last round, a person decides

    Background:
      Given the reviewer:
        """
        [ $step = 1 ] || passes
        grep -q 'Cash is fine' "$PLANLOOM_PROMPT_FILE" || finds must_fix 'It takes no cards'
        passes
        """

    Scenario: A reviewer that is never satisfied lands nothing
      When I run `planloom run ../plan.md --retries 0 --apply --json`
      Then it exits 4
      And its steps are "blocked x3, pending x0"
      And it says "the reviewer: must fix: log.txt:1: It takes no cards"
      And it says "the author: I did all of it, in attempt 3."
      And it says "or overrule it: planloom approve"
      And its JSON has:
        | /steps/0/findings/0/severity | "must_fix" |
        | /approval/point              | "review"   |
        | /approval/step               | "1"        |
      And nothing has landed

    Scenario: Approving overrules the reviewer
      Given I have run `planloom run ../plan.md --review-rounds 2 --apply`, which exits 4
      When I have run `planloom approve last`
      And I run `planloom resume last --json`
      Then it exits 0
      And its steps are "done x2, done x1"
      And my checkout holds "2.txt, invoices.txt, log.txt, refunds.txt"
      And the reviews were of "1, 1, 2, all"
      And the plan's report says "was approved over its reviewer's findings"
      And the prompt of review 1 of the whole plan says "A person has overruled this finding"

    Scenario: Resuming overrules nobody
      Given I have run `planloom run ../plan.md --review-rounds 1 --apply`, which exits 4
      When I run `planloom resume last --json`
      Then it exits 4
      And its steps are "blocked x2, pending x0"
      And nothing has landed

    Scenario: A correction reaches both sides, and the author keeps its files
      Given I have run `planloom run ../plan.md --review-rounds 1 --apply`, which exits 4
      When I run `planloom correct last 1 --with 'Cash is fine'`
      Then it exits 0
      And the diff of step 1 shows "+refund"

    Scenario: Steps that do not need the disputed one run meanwhile
      Given the plan:
        """
        - [ ] Add billing
        - [ ] Describe it
          after: none
        """
      When I run `planloom run ../plan.md --review-rounds 1 --json`
      Then its steps are "blocked x1, done x1"

    @needs-curl
    Scenario: The page shows the findings, and can overrule them
      Given I have run `planloom run ../plan.md --review-rounds 1`, which exits 4
      And the page is served
      And the plan's page is open
      Then it says "step 1, must fix: log.txt:1: It takes no cards"
      Given I have approved on the page what the plan waits for
      Then in time the plan's status says "ready to apply"

  Rule: A reviewer that fails says nothing of the work

    Scenario Outline: A reviewer that <fails> lands nothing, and resuming repeats only the review
      Given the reviewer:
        """
        <script>
        """
      When I run `planloom run ../plan.md --timeout 5s --apply --json`
      Then it exits 3
      And it says "step 1 has no verdict: the review could not measure: <cause>"
      And the reviews were of "<reviews>"
      And nothing has landed
      And the diff of step 1 shows "+invoice"
      When the reviewer:
        """
        passes
        """
      And I run `planloom resume last`
      Then it exits 0
      And the agent was called for steps 1 and 2
      And my checkout holds "2.txt, invoices.txt, log.txt"

      Examples:
        | fails               | script                            | cause                           | reviews |
        | crashes             | echo '{"findings": []}'; exit 9   | the agent exited with           | 1       |
        | prints nonsense     | echo LGTM                         | twice, its answer could not be  | 1, 1    |
        | echoes its prompt   | cat "$PLANLOOM_PROMPT_FILE"       | twice, its answer could not be  | 1, 1    |
        | makes up a severity | finds blocker 'It takes no cards' | twice, its answer could not be  | 1, 1    |
        | hangs               | sleep 600                         | it timed out                    | 1       |

    Scenario: An answer that cannot be read is asked for once more
      Given the reviewer:
        """
        [ $call = 1 ] && exec echo 'Looks good to me'
        printf 'Sorry.\n```json\n%s\n```\n' "$(passes)"
        """
      When I run `planloom run ../plan.md`
      Then it exits 0
      And the prompt of review 2 of step 1 says "could not be read" and then "Looks good to me", once each

    Scenario Outline: Work that is with the reviewer survives SIG<signal>
      Given the reviewer:
        """
        echo > "$NOTES/reading"
        until [ -e "$NOTES/go" ]; do sleep 0.05; done
        passes
        """
      And `planloom run ../plan.md --apply` is running
      And in time there is a note "reading"
      When it is sent SIG<signal>
      And it has ended
      And I have left the note "go"
      And I run `planloom resume last`
      Then it exits 0
      And the agent was called for steps 1 and 2
      And the reviews were of "1, 1, 2, all"

      Examples:
        | signal |
        | INT    |
        | KILL   |

  Rule: One more review looks at the whole change

    Scenario: Its findings become a repair, which the limit on repairs does not count
      Given the reviewer:
        """
        [ -z "$PLANLOOM_STEP" ] || passes
        [ -e repair-1.txt ] || finds must_fix 'The two do not fit'
        passes
        """
      When I run `planloom run ../plan.md --repairs 0 --apply --json`
      Then it exits 0
      And its steps are "done x1, done x1, done x1"
      And the prompt of review 1 of the whole plan says "Step 1: Add billing" and then "Step 2: Describe it", once each
      And the prompt of review 1 of the whole plan has the line "+invoice"
      And the prompt of attempt 1 of step repair-1 says "The two do not fit"
      And the prompt of review 2 of the whole plan says "What was found in round 1"
      And the explanation of step repair-1 says "to mend what the reviewer found"

    Scenario: If it is never satisfied, a person decides
      Given the reviewer:
        """
        [ $step = all ] && finds must_fix 'The two do not fit'
        passes
        """
      When I run `planloom run ../plan.md --apply --json`
      Then it exits 4
      And the agent was called for steps 1, 2, repair-1 and repair-2
      And it says "on the whole change, the reviewer still objects after 3 rounds"
      And nothing has landed
      When I run `planloom apply last`
      Then nothing has landed
      When I have run `planloom reject last --why 'Make them fit'`
      And I run `planloom resume last`
      Then it exits 4
      And the prompt of attempt 1 of step repair-3 says "Make them fit"
      When I have run `planloom approve last`
      And I run `planloom resume last`
      Then it exits 0
      And the work has landed
      And it says "and a person overruled it"
      And the plan's report says "The whole change was approved over its reviewer's findings"

    Scenario: A correction starts its rounds again
      Given the reviewer:
        """
        [ $step = all ] && finds must_fix 'The two do not fit'
        passes
        """
      And I have run `planloom run ../plan.md --review-rounds 1`, which exits 4
      When I run `planloom correct last 2 --with 'Make it fit'`
      Then it says "the reviewer still objects after 1 round"

    Scenario: If it crashes, resuming repeats only that review
      Given the reviewer:
        """
        [ $step$call = all1 ] && exit 1
        passes
        """
      When I run `planloom run ../plan.md --apply`
      Then it exits 3
      And nothing has landed
      When I run `planloom resume last`
      Then it exits 0
      And the reviews were of "1, 2, all, all"

    @needs-pytest
    Scenario: Its opinion of changed tests is shown with their approval, which stays a person's
      Given the committed file "test_log.py":
        """
        def test_log():
            assert open("log.txt").read() == "start\n"
        """
      And the plan:
        """
        - [ ] Begin anew
        """
      And the agent:
        """
        sed -i s/start/begin/ log.txt test_log.py
        """
      And the reviewer:
        """
        [ $step = all ] && finds note 'The plan calls for the new test'
        passes
        """
      When I run `planloom run ../plan.md --test pytest --apply`
      Then it exits 4
      And it says "the reviewer: note: log.txt:1: The plan calls for the new test"
      And the prompt of review 1 of the whole plan has the line "test_log.py::test_log"
      And nothing has landed
      When I have run `planloom approve last`
      And I run `planloom resume last`
      Then it exits 0
      And the reviews were of "1, all"

  Rule: Nothing is reviewed twice

    Background:
      Given the reviewer:
        """
        finds note "Seen $step"
        """

    Scenario: A replayed step keeps its review
      Given I have run `planloom run ../plan.md`
      When I run `planloom correct last 1 --shell 'echo other > invoices.txt' --json`
      Then the reviews were of "1, 2, all, all"
      And the plan's status says "step 2, note: log.txt:1: Seen 2"

    Scenario: A moved target needs no new review
      Given I have run `planloom run ../plan.md`
      And I have committed a new file "mine.txt" as "Mine"
      When I run `planloom apply last`
      Then it exits 0
      And the reviews were of "1, 2, all"

  Rule: The reviewer is chosen as the agent is

    Scenario: With --review alone, it is the plan's own agent
      Given the agent:
        """
        echo "${PLANLOOM_ROLE:-author} $PLANLOOM_STEP" >> "$NOTES/roles"
        [ "$PLANLOOM_ROLE" = review ] && exec echo '{"findings": []}'
        touch "$PLANLOOM_STEP.txt"
        """
      When I have run `planloom run ../plan.md --review`
      Then the note "roles" has the lines "author 1, review 1, author 2, review 2", once each and in that order

    Scenario: Another agent reviews with its own model, and what it costs counts towards the budget
      Given a stand-in for claude:
        """
        echo "$*" > "$NOTES/arguments"
        echo '{"type":"result","subtype":"success","is_error":false,"result":"{\"findings\": []}","total_cost_usd":0.5,"usage":{"input_tokens":9,"output_tokens":1}}'
        """
      When I run `planloom run ../plan.md --reviewer claude:big --budget 1 --json`
      Then it exits 4
      And its steps are "done x1, done x1"
      And it says "the review waits: $1.0000 is spent"
      And the note "arguments" says "--model big"
      When I run `planloom resume last --budget 2 --json`
      Then it exits 0
      And its JSON has:
        | /steps/0/usage/cost_usd | 0.5 |
        | /usage/cost_usd         | 1.5 |

    Scenario: A finished plan can be reviewed before it is applied
      Given I have run `planloom run ../plan.md`
      When I run `planloom resume last --reviewer-cmd false --apply`
      Then it exits 3
      And nothing has landed

    Scenario Outline: <flags> is refused before any step runs
      Given I have no settings of my own
      And a plan whose step runs `touch one`
      When I run `planloom run ../plan.md <flags>`
      Then it exits 2
      And it says "<cause>"

      Examples:
        | flags                                 | cause                           |
        | --review                              | has no agent to review it       |
        | --agent-cmd true --reviewer :big      | has no model to review with     |
        | --reviewer nobody                     | there is no agent named         |
        | --reviewer-cmd true --review-rounds 0 | a review needs at least 1 round |

    Scenario: The doctor names a reviewer that is not installed
      When I run `planloom doctor --reviewer-cmd no-such-reviewer`
      Then it exits 6
      And it says "the reviewer command needs"
