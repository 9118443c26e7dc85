@needs-pytest
Feature: The skill for coding agents
  What skills/planloom/SKILL.md tells an agent to type works as it is written.

  Scenario: Its plan is read with no warning, and each of its commands succeeds
    Given a repository
    And the committed file "test_it.py":
      """
      def test_it():
          assert open("log.txt").read()
      """
    And a stand-in for claude:
      """
      #!/bin/sh
      if grep -q 'quote the argument'; then echo 'echo "Hello, $1"'; else echo 'echo Hello, $1'; fi > greet.sh
      echo '{"type": "result", "result": "Done"}'
      """
    And the skill's example plan is saved as "plan.md"
    When I run `planloom parse plan.md --json`
    Then its JSON has:
      | /warnings           | []                    |
      | /invariants         | ["Use only POSIX sh"] |
      | /steps/1/depends_on | ["1"]                 |
      | /steps/2/depends_on | []                    |
    When I have run each of the skill's commands on "plan.md" or "last"
    Then the script "greet.sh" answers "Ada  L" with "Hello, Ada  L"
    And the file "CHANGELOG.md" reads "- Add greet.sh"
    And each `status`, `log`, `resume` and `doctor` command that the skill mentions succeeds
