@needs-pytest
Feature: Coverage, hollow tests and other tools' reports

  Background:
    Given a repository
    And the committed file "src/pkg/calc.py":
      """
      def add(a, b):
          return a + b

      def sub(a, b):
          return a - b
      """
    And the committed file "pytest.ini":
      """
      [pytest]
      pythonpath = src .tools
      """
    And the committed file "test_add.py":
      """
      from pkg import calc

      def test_add():
          assert calc.add(1, 2) == 3
      """
    And the file "test_sub.py":
      """
      from pkg import calc

      def test_sub():
          assert calc.sub(3, 2) == 1
      """

  Scenario Outline: Coverage is measured with <what>
    Given <setup>
    When I run `planloom gate --test pytest --checks coverage_delta --source <source>`
    Then it exits <code>
    And it says "<lines>"

    Examples:
      | what                               | setup                                            | source          | code | lines       |
      | the whole tree as the source       | I change nothing                                 | .               | 0    | from 3 to 4 |
      | a source that starts with a dot    | I change nothing                                 | ./src           | 0    | from 3 to 4 |
      | one file as the source             | I change nothing                                 | src/pkg/calc.py | 0    | from 3 to 4 |
      | a hidden folder that one side runs | "test_sub.py" imports a new module from ".tools" | .tools          | 0    | from 0 to 1 |
      | a true delta of zero               | I have copied "test_add.py" to "test_sub.py"     | src             | 1    | from 3 to 3 |
      | settings that name another tree    | new coverage settings name a copy of the sources | src             | 0    | from 3 to 4 |

  Scenario Outline: Coverage is blind, even with a threshold of 0, when <what>
    Given <setup>
    When I run `planloom gate --test '<command>' <flags> --checks coverage_delta --min-coverage-delta 0`
    Then it exits 3
    And it says "<cause>"

    Examples:
      | what                              | setup                                                  | command                                   | flags                          | cause                    |
      | the source matches no file        | I change nothing                                       | pytest                                    | --source lib                   | matches no measured file |
      | the wrapper itself exits 1        | I change nothing                                       | pytest; exit 1                            |                                | but no test did          |
      | the report cannot be written      | I change nothing                                       | pytest && { echo > log.txt/c.xml; true; } | --coverage-report c.xml        | wrote no coverage report |
      | its settings measure another tree | committed coverage settings name a copy of the sources | pytest --cov --cov-report=xml             | --coverage-report coverage.xml | wrote no coverage report |

  Scenario: A real test of existing code is not hollow, and one that asserts nothing is named
    When I run `planloom gate --test pytest --checks hollow_tests`
    Then it exits 0
    When I have replaced "assert calc.sub(3, 2) == 1" with "calc.sub(3, 2)" in "test_sub.py"
    And I run `planloom gate --test pytest --checks hollow_tests`
    Then it exits 1
    And it says "test_sub.py::test_sub"

  Scenario: A JUnit report counts only if this very run wrote it
    Given the file "old.xml":
      """
      <testsuite><testcase classname="suite" name="works"/></testsuite>
      """
    When I run `planloom gate --test true --junit old.xml --checks tests`
    Then it exits 3
    When I run `planloom gate --test 'cp old.xml new.xml' --junit new.xml --checks tests`
    Then it exits 0
