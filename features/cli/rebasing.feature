Feature: A target that has moved

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Write one
      - [ ] Log it
      - [ ] Write three
        after: 2
      - [ ] Stamp it
        shell: `echo stamp >> $NOTES/stamps; touch stamp.txt`
      """
    And the agent:
      """
      cat > "$NOTES/prompt-$PLANLOOM_STEP"
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      case $PLANLOOM_STEP in
      2) echo "from the plan" >> log.txt ;;
      *) touch "$PLANLOOM_STEP.txt" ;;
      esac
      """
    And I have run `planloom run ../plan.md`

  Scenario: status and report say that the target has moved
    Then the plan's status does not say "has moved"
    When I have committed a new file "mine.txt" as "Mine"
    Then the plan's status says "target: main has moved to"
    And the plan's report says "The target main has moved to"

  Scenario: --rebase gives only the step that conflicts back to the agent
    Given I have added the line "from me" to "log.txt"
    And I have committed my work as "Mine"
    When I run `planloom apply last`
    Then it exits 4
    And it says "--rebase"
    When I run `planloom resume last --rebase --json`
    Then it exits 0
    And its steps are "done x1, done x2, done x1, done x1"
    And the agent was called for steps 1, 2, 3 and 2
    And the note "stamps" has 1 line
    And the prompt of step 2 says "+from the plan"
    And the prompt of step 2 says "conflicted in log.txt"
    And the file "log.txt" reads "start, from me, from the plan"
    And the commits on main are "Stamp it, Write three, Log it, Write one, Mine, Start"

  Scenario: A rebase with no conflict calls no agent, and a later correction starts from the new tip
    Given I have committed a new file "mine.txt" as "Mine"
    When I have run `planloom resume last --rebase`
    Then the agent was called 3 times
    And the plan's status does not say "has moved"
    When I have run `planloom correct last 4 --shell 'cp mine.txt copy.txt'`
    Then the plan's diff shows "copy.txt"
    And the agent was called 3 times

  Scenario: Work that was settled by hand is not rebased away
    Given I have added the line "from me" to "log.txt"
    And I have committed my work as "Mine"
    And I have run `planloom apply last`, which exits 4
    When I have kept both sides of the conflict in "log.txt" in the plan's checkout
    And I have run `planloom amend last`
    And I run `planloom resume last --rebase`
    Then it exits 5
    And it says "those edits would be lost"

  Scenario: A new branch starts from the current tip of the branch that the plan came from
    Given I have committed a new file "mine.txt" as "Mine"
    And I have run `git switch --quiet --create elsewhere HEAD~1`
    When I have run `planloom apply last --into review`
    Then the commits on review are "Stamp it, Write three, Log it, Write one, Mine, Start"

  Scenario: Plans that apply at the same time take turns
    When 16 plans that count their test runs are run and applied at once
    Then main has 17 commits
    And the tests ran at most 32 times
