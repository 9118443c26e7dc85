Feature: Help, completions and the manual page
  None of them needs a repository.

  Scenario: The help groups the commands, with examples
    When I run `planloom --help`
    Then it exits 0
    And it says "$ planloom run plan.md"
    And the help's group "Run it a phase" lists "new, strategize, execute"
    When I run `planloom correct --help`
    Then the output has the line "Example: planloom correct last…" once

  Scenario Outline: There are completions for <shell>
    When I run `planloom completions <shell>`
    Then it exits 0
    And it says "rerun-all"

    Examples:
      | shell |
      | bash  |
      | zsh   |
      | fish  |

  @needs-bash
  Scenario: bash completes a command and a flag
    Then bash completes "planloom rol" to "rollback"
    And bash completes "planloom sessions spawn --ins" to "--instructions"
    And bash completes "planloom list --state wai" to "waiting"

  Scenario: An unknown shell is refused, and the known ones are named
    When I run `planloom completions csh`
    Then it exits 2
    And it says "bash, elvish, fish, powershell, zsh"

  @needs-man
  Scenario: The manual page has each command's options, the settings and the exit codes
    When I read the manual page with man
    Then it says "planloom sessions spawn [OPTIONS] --instructions <TEXT> <PARENT> <CHILD>"
    And it says "--rerun-all"
    And it says "--retry-delay <DUR>"
    And it says "130 It was interrupted"
    And it does not say "warning"

  Scenario Outline: `<command>` outlives its reader, and has a document
    When I run `planloom <command>` into a pipe that nobody reads
    Then it exits 0
    When I run `planloom <command> --json`
    Then its JSON starts with the field "text"

    Examples:
      | command          |
      | man              |
      | completions bash |
