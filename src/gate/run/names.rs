//! The parts of a test's name.

/// The file or package that the test belongs to.
pub(crate) fn file_or_package(name: &str) -> &str {
    name.split_once("::").map_or(name, |(file, _)| file)
}

/// What stays the same when a test's parameters change: `a.py::test_x` for `a.py::test_x[3]`.
///
/// A JavaScript test has its parameters in its title, so there this is the suite around it.
pub(crate) fn function(name: &str) -> &str {
    let start = file_or_package(name).len();
    if is_javascript(name) {
        return &name[..name.rfind(" > ").unwrap_or(start)];
    }
    let end = name[start..].find(['[', '/']).map_or(name.len(), |length| start + length);
    &name[..end]
}

/// What the test is called in its source: `test_x`, or `adds two` for `a.js::sum > adds two`.
pub(crate) fn title(name: &str) -> &str {
    let title = if is_javascript(name) {
        own_part(name)
    } else {
        function(name).rsplit("::").next().unwrap_or(name)
    };
    match title.rsplit_once(" #") {
        Some((title, number)) if number.parse::<u32>().is_ok() => title,
        _ => title,
    }
}

/// The name without the file, module, class or suite around it.
pub(crate) fn own_part(name: &str) -> &str {
    let function = function(name);
    if is_javascript(name) {
        return name[function.len()..].trim_start_matches("::").trim_start_matches(" > ");
    }
    &name[function.rfind("::").map_or(0, |at| at + 2)..]
}

fn is_javascript(name: &str) -> bool {
    let extension = file_or_package(name).rsplit_once('.').map_or("", |(_, extension)| extension);
    ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"].contains(&extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_names_come_apart() {
        for (name, parts) in [
            ("t/a.py::A::test_x[a::b/c]", ["t/a.py::A::test_x", "test_x", "test_x[a::b/c]"]),
            ("example.com/a::TestAdd/zero", ["example.com/a::TestAdd", "TestAdd", "TestAdd/zero"]),
            ("src/lib.rs::tests::adds", ["src/lib.rs::tests::adds", "adds", "adds"]),
            ("a.test.js::sum > adds [1] #2", ["a.test.js::sum", "adds [1]", "adds [1] #2"]),
            ("a.test.ts::adds", ["a.test.ts", "adds", "adds"]),
            ("adds", ["adds", "adds", "adds"]),
        ] {
            assert_eq!([function(name), title(name), own_part(name)], parts);
        }
    }
}
