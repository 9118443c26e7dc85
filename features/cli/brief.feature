Feature: An agent's brief
  An agent sees nothing but its prompt and its worktree, so both tell it all that it needs.

  Background:
    Given a repository
    And the plan:
      """
      # Billing

      Customers pay by the month.

      ## Tasks
      - [ ] Add invoices
      - [ ] Add refunds
      - [ ] Describe both
      - [ ] Tidy up
        after: none
      """
    And the agent:
      """
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      tee "$NOTES/prompt-$PLANLOOM_STEP" > "$NOTES/prompt-$PLANLOOM_STEP-$PLANLOOM_ATTEMPT"
      git log --format=%s > "$NOTES/history-$PLANLOOM_STEP"
      git diff --name-only planloom-base > "$NOTES/changed-$PLANLOOM_STEP"
      git status --short > "$NOTES/status-$PLANLOOM_STEP"
      echo "$PLANLOOM_ATTEMPT" > "$PLANLOOM_STEP.txt"
      [ ! -e "$NOTES/hook" ] || . "$NOTES/hook"
      """

  Rule: The prompt says what the work is for, and how to do it

    Scenario: It has the overview, the commands and plain instructions
      When I have run `planloom run ../plan.md --test 'test -e log.txt' --trust-exit-code --setup 'true ready' --allow-command 'make *'`
      Then the prompt of step 2 says "Customers pay by the month."
      And the prompt of step 2 has the lines "test -e log.txt, true ready, make *", once each and in that order
      And the prompt of step 2 says "every sub-task"
      And the prompt of step 2 says "Test your change"
      And the prompt of step 2 says "run the tests before you finish"
      And the prompt of step 2 says "Never delete, skip or weaken a test"
      And the prompt of step 2 says "git diff planloom-base"

    Scenario: In a sandbox, it allows any command
      Given I have run `planloom new ../plan.md --sandbox-cmd env`
      Then `planloom prompt last 1` says "Any other command, since you work in a sandbox"

    Scenario: A project adds its own text to the step, repair and review prompts
      Given the file "planloom.toml":
        """
        [prompts]
        step = "Use tabs."
        repair = "Mend the cause."
        review = "Look for float money."
        """
      And the reviewer:
        """
        passes
        """
      When I have run `planloom run ../plan.md --test '[ ! -e 1.txt -o -e repair-1.txt ]' --trust-exit-code`
      Then the prompt of step 1 says "Use tabs."
      And the prompt of step repair-1 says "Mend the cause."
      And the prompt of review 1 of step 1 says "Look for float money."
      And the prompt of review 1 of the whole plan says "Look for float money."
      But the prompt of step 1 does not say "float money"
      And the prompt of step repair-1 does not say "Use tabs."

    Scenario: A prompt that planloom does not write is refused
      Given the file "planloom.toml":
        """
        [prompts]
        steps = "Use tabs."
        """
      When I run `planloom run ../plan.md`
      Then it exits 2
      And it says "under [prompts]: unknown field `steps`"

  Rule: Steps have a memory

    Scenario: An answer reaches every later step, with its question
      Given step 1's first attempt also runs `echo 'BLOCKED: euros or dollars?'`
      And I have run `planloom run ../plan.md`, which exits 4
      When I have run `planloom correct last 1 --with 'The second'`
      Then the prompt of step 1 has the line "- The second (in answer to: …euros or dollars?…"
      And the prompt of step 3 has the line "- Step 1 (Add invoices): The second (in answer to: …euros or dollars?…"

    Scenario: A reviewer hears of the corrections of other steps too
      Given I have run `planloom run ../plan.md`
      And I have run `planloom correct last 1 --with 'Count in cents'`
      And the reviewer:
        """
        passes
        """
      And I have run `planloom resume last --reviewer-cmd 'sh "$NOTES/reviewer.sh"'`
      When I have run `planloom correct last 3 --with 'Be brief'`
      Then the prompt of review 1 of step 3 says "Step 1 (Add invoices): Count in cents"

    Scenario: A step gets the notes of all its ancestors, and of no other step
      Given the agent also runs `echo "REMEMBER: lesson $PLANLOOM_STEP"`
      When I have run `planloom run ../plan.md`
      Then the prompt of step 3 has the lines "- Step 1: lesson 1, - Step 2: lesson 2", once each and in that order
      And the explanation of step 1 says "noted for later steps: lesson 1"
      But the prompt of step 4 does not say "lesson"

    Scenario: A new note runs no step again
      Given the plan:
        """
        - [ ] Add invoices
        - [ ] Add refunds
          after: 1
        """
      And each attempt makes the same change, and leaves a new note
      And I have run `planloom run ../plan.md`
      When I run `planloom correct last 1 --with 'Think again' --json`
      Then its JSON has:
        | /kept | ["2"] |
      And `planloom prompt last 2` says "- Step 1: lesson 2"

    Scenario: The newest notes are kept when they do not all fit
      Given the plan:
        """
        - [ ] One
        - [ ] Two
        - [ ] Three
        - [ ] Four
        - [ ] Five
        """
      And each step leaves 6 long notes
      When I have run `planloom run ../plan.md`
      Then the prompt of step 5 says "- Step 4: lesson 4.5"
      And the prompt of step 5 says "Left out for length"
      But the prompt of step 5 does not say "lesson 1.1"
      And the prompt of step 5 does not say "- Step 4: lesson 4.6"

    Scenario: A note lasts while the agent goes on from its files
      Given the agent also runs `echo "REMEMBER: lesson $PLANLOOM_STEP.$PLANLOOM_ATTEMPT"`
      And the reviewer:
        """
        [ $step$call = 11 ] && finds must_fix 'Round it'
        passes
        """
      When I have run `planloom run ../plan.md`
      Then the prompt of step 2 has the lines "- Step 1: lesson 1.1, - Step 1: lesson 1.2", once each and in that order

    Scenario: A note holds no secret
      Given the variable MY_TOKEN is "open-sesame-1234"
      And the agent also runs `echo "REMEMBER: the key is $MY_TOKEN"`
      When I have run `planloom run ../plan.md`
      Then the prompt of step 2 says "- Step 1: the key is"
      And "open-sesame-1234" is kept nowhere

  Rule: The worktree's history shows the earlier steps

    Scenario: git log has their titles, and planloom-base is where the plan began
      When I have run `planloom run ../plan.md`
      Then the note "history-3" reads "Add refunds, Add invoices, Start"
      And the note "changed-3" reads "1.txt, 2.txt"
      And the note "status-3" is empty
      And the note "history-4" reads "Start"
      And the only branch is main

    Scenario: Steps that ran side by side both show
      Given the plan:
        """
        - [ ] Add invoices
        - [ ] Add refunds
          after: none
        - [ ] Describe both
          after: 1, 2
        """
      When I have run `planloom run ../plan.md --jobs 2`
      Then the note "history-3" reads "Put the earlier work together, Add refunds, Add invoices, Start"
      And the note "changed-3" reads "1.txt, 2.txt"

    Scenario: An agent that goes on from its files finds them in a commit of their own
      When I have run `planloom run ../plan.md --step-check '[ "$PLANLOOM_STEP $PLANLOOM_ATTEMPT" != "2 1" ]'`
      Then the note "history-2" reads "This step's work so far, Add invoices, Start"
      And the note "changed-2" reads "1.txt, 2.txt"
      And the note "history-3" reads "Add refunds, Add invoices, Start"

    Scenario: A reviewer's copy has the same history
      Given the reviewer:
        """
        git log --format=%s > "$NOTES/read-$step"
        git diff --name-only planloom-base > "$NOTES/all-$step"
        git diff --name-only HEAD~ > "$NOTES/own-$step"
        passes
        """
      When I have run `planloom run ../plan.md`
      Then the note "read-2" reads "This step's work so far, Add invoices, Start"
      And the note "all-2" reads "1.txt, 2.txt"
      And the note "own-2" reads "2.txt"
      And the note "read-all" reads "Put the earlier work together, Tidy up, Describe both, Add refunds, Add invoices, Start"
      And the note "all-all" reads "1.txt, 2.txt, 3.txt, 4.txt"
      And the prompt of review 1 of the whole plan says "git diff planloom-base"

    Scenario: A title is only ever text
      Given the plan:
        """
        - [ ] reset refs/heads/main $(touch pwned) 界
        - [ ] Look
        """
      When I have run `planloom run ../plan.md`
      Then the note "history-2" reads "reset refs/heads/main $(touch pwned) 界, Start"

  Rule: A prompt can be read before it is paid for

    Scenario: It is the prompt that the step then gets, and nothing runs
      Given I have run `planloom new ../plan.md`
      And I remember the plan's log
      When I run `planloom prompt last 1`
      Then it exits 0
      And the agent was never called
      And the plan's log is as it was
      And the output starts with the line "# Step 1: Add invoices"
      Given I remember the output
      When I have run `planloom resume last`
      And I read the note "prompt-1"
      Then the output is as it was

    Scenario: It shows what a retry would go on from
      Given I have run `planloom run ../plan.md --step-check false --retries 0`, which exits 1
      When I run `planloom prompt last 1 --json`
      Then its JSON starts with the field "text"
      And it says "You go on from the files that you left"

    Scenario Outline: Step <step> has none
      Given a plan whose step runs `true`
      And I have run `planloom new ../plan.md`
      When I run `planloom prompt last <step>`
      Then it exits <code>
      And it says "<cause>"

      Examples:
        | step | code | cause                               |
        | 1    | 2    | needs no agent, so it has no prompt |
        | 9    | 5    | no step 9                           |
