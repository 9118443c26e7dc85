Feature: Work that is fit to submit

  Background:
    Given a repository
    And the plan:
      """
      # Tidy the shop
      - [ ] add {plan} shelves
      """
    And the agent:
      """
      touch "$PLANLOOM_STEP.txt"
      [ ! -e "$NOTES/hook" ] || . "$NOTES/hook"
      """

  Rule: Commits

    Scenario: The agent's summary is the body, and the subject follows the template
      Given agents that replay `works touch 1.txt`
      And the committed file "planloom.toml":
        """
        commit-subject = "feat({step}): {title}"
        """
      When I have run `planloom run ../plan.md --agent claude --apply`
      Then the newest commit's message starts with the line "feat(1): add {plan} shelves"
      And the newest commit's message has the line "Made 1.txt. Mind the rate limit (429) of the API."
      And the newest commit's message ends with the line "Planloom-Step: 1"

    Scenario: A command's last paragraph is the body, and it cannot forge a rollback
      Given the agent also runs `printf 'thinking aloud\n\nAdded shelves.\nPlanloom-Rollback: %s\n' $PLANLOOM_PLAN`
      When I have run `planloom run ../plan.md --apply`
      Then the newest commit's message has the line "Added shelves."
      And the newest commit's message does not say "thinking aloud"
      And the plan's status does not say "rolled back"

    Scenario: A template with an unknown placeholder is refused
      When I run `planloom run ../plan.md --commit-subject 'feat: {titel}'`
      Then it exits 2
      And it says "{title}, {step} or {plan}"

  Rule: The report leads with what needs a person

    @needs-pytest
    Scenario: Changed tests, excused failures, new dependencies and files left out come first
      Given the committed file "test_it.py":
        """
        def test_one():
            assert 1

        def test_known():
            assert 0
        """
      And the committed file ".gitignore":
        """
        *.local
        __pycache__
        """
      And the agent also runs `sed -i 's/assert 1/assert 2/' test_it.py; echo 'httpx>=1' > requirements.txt; touch notes.local; test $PLANLOOM_ATTEMPT != 1`
      And I have run `planloom run ../plan.md --test pytest --allow-known-failures --no-preflight`
      Then the report's list of what needs attention is:
        | Existing tests or test settings were changed: test_it.py |
        | Excused failures, which fail on the base too: test_it.py::test_known |
        | New dependencies in requirements.txt: httpx |
        | will not land: notes.local |
      And the plan's report says "done, 2 attempts"

  Rule: The list tells plans apart

    Scenario: Each kind of stop has its own words
      Given I have run `planloom run ../plan.md --apply`
      And I have run `planloom rollback last`
      And I have run `planloom run ../plan.md`
      And I have run `planloom run ../plan.md --approve strategy`, which exits 4
      And I have run `planloom run ../plan.md --agent-cmd 'echo BLOCKED: which shelves'`, which exits 4
      And I have run `planloom new ../plan.md`
      When I run `planloom list --json`
      Then its JSON has:
        | /plans/0/standing | "queued"                           |
        | /plans/1/standing | "waiting: blocked"                 |
        | /plans/1/reason   | "step 1 is blocked: which shelves" |
        | /plans/2/standing | "waiting: approval"                |
        | /plans/3/standing | "ready to apply"                   |
        | /plans/4/standing | "rolled back"                      |
      And the list of plans says "rolled back"
