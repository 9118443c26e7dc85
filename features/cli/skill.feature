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
    And the file "../notes/bin/claude":
      """
      #!/bin/sh
      if grep -q 'quote the argument'; then echo 'echo "Hello, $1"'; else echo 'echo Hello, $1'; fi > greet.sh
      echo '{"type": "result", "result": "Done"}'
      """
    And I have run `chmod +x $NOTES/bin/claude; sed -n '/^...markdown/,/^...$/p' "$SKILL" | sed '1d;$d' > plan.md`
    When I run `planloom parse plan.md --json`
    Then its JSON has:
      | /warnings           | []                    |
      | /invariants         | ["Use only POSIX sh"] |
      | /steps/1/depends_on | ["1"]                 |
      | /steps/2/depends_on | []                    |
    When I have run `grep '^planloom [a-z]* \(plan.md\|last\)' "$SKILL" | sh -e`
    Then `./greet.sh 'Ada  L'; cat CHANGELOG.md` prints "Hello, Ada  L, - Add greet.sh"
    And `tr '\140' '\n' < "$SKILL" | grep '^planloom \(status\|log\|resume\|doctor\)' > $NOTES/more && sh -e $NOTES/more` succeeds
