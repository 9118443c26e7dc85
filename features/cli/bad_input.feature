Feature: Bad input
  It gets its cause, its line where there is one, a hint, and no half-made plan.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Write it
        shell: `touch a`
      """

  Scenario Outline: <fault>
    Given I have run `<setup>`
    When I run `planloom run ../plan.md <flags> --json`
    Then it exits 2
    And its JSON has:
      | /error/kind | "validation" |
    And it says "<cause>"
    And `planloom --store .git/planloom/state.db list --json | tr -d ' \n'` prints "{"plans":[]}"

    Examples:
      | fault                 | setup                                              | flags          | cause                          |
      | A missing file        | rm ../plan.md                                      |                | cannot read ../plan.md         |
      | A binary file         | head -c 99 /dev/zero > ../plan.md                  |                | UTF-8                          |
      | An endless file       | ln -sf /dev/zero ../plan.md                        |                | 32 MiB                         |
      | A cycle               | echo '  after: 1' >> ../plan.md                    |                | line 3                         |
      | An unknown dependency | echo '  after: 9' >> ../plan.md                    |                | line 3                         |
      | No agent              | echo '- [ ] Think' >> ../plan.md                   |                | --agent-cmd                    |
      | An unknown setting    | (echo; echo 'job = 2') > planloom.toml             |                | line 2: there is no setting        |
      | An unknown flag       | true                                               | --job 2        | --job                          |
      | A bad duration        | true                                               | --timeout soon | write a duration as 30s        |
      | No jobs               | true                                               | --jobs 0       | jobs must be at least 1        |
      | No repository         | rm -rf .git                                        |                | is not in a git repository     |
      | No commit             | rm -rf .git && git init -q                         |                | no commit                      |

  Scenario Outline: There is no <thing>
    Given I have run `planloom run ../plan.md`
    When I run `planloom <command> --json`
    Then it exits 5
    And its JSON has:
      | /error/kind | "not_found" |

    Examples:
      | thing                | command     |
      | such plan            | status xyz  |
      | such step to diff    | diff last 9 |
      | such step in the log | log last 9  |

  Scenario: Parsing needs no repository
    When I run `cd .. && planloom parse plan.md --json`
    Then its JSON has:
      | /format             | "checklist" |
      | /title              | "Write it"  |
      | /steps/0/done       | false       |
      | /steps/0/depends_on | []          |
