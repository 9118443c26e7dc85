Feature: Reading a plan, or saying plainly that it cannot be read

  Background:
    Given a repository
    And the agent:
      """
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      cat > "$NOTES/prompt"
      touch "work-$PLANLOOM_STEP"
      """

  Rule: No agent starts on a doubtful reading

    Background:
      Given the plan:
        """
        # Billing notes
        ## Errors
        - 402 means unpaid
        ## Out of scope
        - Drop the old invoices
        """

    Scenario: parse says what it took and why that is a guess
      When I run `planloom parse ../plan.md --json`
      Then it exits 0
      And its JSON has:
        | /doubtful      | true               |
        | /steps/0/title | "402 means unpaid" |
      And it says "fits no known format"

    Scenario Outline: <command> shows the first steps and the two ways on
      When I run `planloom <command> ../plan.md`
      Then it exits 2
      And it says "1 402 means unpaid"
      And it says "--format lines"
      And it says "--strategist"
      And the agent was never called

      Examples:
        | command |
        | run     |
        | new     |

    Scenario: With the format given, it runs as shown
      When I run `planloom run ../plan.md --format lines --json`
      Then its steps are "done x1"

    Scenario: revise refuses it too, until the format is given
      Given the file "first.md":
        """
        - [ ] Start
        """
      And I have run `planloom run first.md`
      When I run `planloom revise last ../plan.md`
      Then it exits 2
      When I run `planloom revise last ../plan.md --format task --json`
      Then its JSON has:
        | /steps/0/title | "Billing notes" |

    Scenario Outline: An empty file is refused <how>
      Given the plan:
        """

        """
      When I run `planloom run ../plan.md <flags>`
      Then it exits 2
      And it says "the plan is empty"

      Examples:
        | how               | flags          |
        | by default        |                |
        | in any format     | --format lines |
        | with a strategist | --strategist   |

  Rule: What belongs to no task still counts

    Scenario: The overview reaches the prompt, and the validation commands check every step
      Given the plan:
        """
        # Translate
        ## Overview
        Use gettext everywhere.
        ## Validation Commands
        - `test ! -e work-2`
        ### Task 1: Menus
        ### Task 2: Dialogs
        """
      When I run `planloom run ../plan.md --retries 0 --json`
      Then its steps are "done x1, failed x1"
      And the agent's last prompt says "Use gettext everywhere."

    Scenario: A step has its own timeout and retries
      Given the plan:
        """
        - [ ] Hang
          shell: `sleep 600`
          timeout: 1s
          retries: 0
        - [ ] Fail
          after: none
          shell: `false`
          retries: 2
        """
      When I run `planloom run ../plan.md --retries 1 --retry-delay 1ms --json`
      Then its steps are "failed x1, failed x3"
      And it says "timed out after 1s"

  Rule: Finished steps are ticked in the file as it is by then

    Background:
      Given the committed file "plan.md":
        """
        - [ ] One
        """
      And I have run `planloom run plan.md`

    Scenario: I commit a new task just above while the plan is under way
      Given the committed file "plan.md":
        """
        - [ ] Zero
        - [ ] One
        """
      When I run `planloom apply last`
      Then it exits 0
      And the file "plan.md" reads "- [ ] Zero, - [x] One"

    Scenario: I add a task and do not commit it
      Given the file "plan.md":
        """
        - [ ] One
        - [ ] Two
        """
      When I run `planloom apply last`
      Then it exits 0
      And the file "plan.md" reads "- [x] One, - [ ] Two"
      And the file "plan.md" on main reads "- [x] One"
      And nothing is staged

    Scenario Outline: I revise the plan from <version>
      Given the <version> "plan.md":
        """
        - [ ] One
        - [ ] Two
        """
      And I have run `planloom revise last plan.md`
      When I run `planloom apply last`
      Then it exits 0
      And the file "plan.md" reads "- [x] One, - [x] Two"

      Examples:
        | version        |
        | committed file |
        | file           |
