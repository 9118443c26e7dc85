use super::*;

#[test]
fn git_must_be_recent_enough() {
    for good in ["2.39.0", "2.39.5 (Apple Git-154)", "2.100.1", "3.0.0"] {
        check_version(&format!("git version {good}")).unwrap();
    }
    for old in ["2.38.5", "2.4.0", "1.99.0"] {
        let error = check_version(&format!("git version {old}")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Environment);
    }
}

#[cfg(feature = "cli")]
#[tokio::test]
async fn the_oldest_git_is_asked_for_the_same_merges() {
    let folder = tempfile::tempdir().unwrap();
    let new = Repository::init(folder.path()).await.unwrap();
    let tree = async |lines: &str| {
        std::fs::write(folder.path().join("a"), lines.replace(' ', "\n")).unwrap();
        new.working_tree(&[]).await.unwrap()
    };
    let base = tree("1 2 3").await;
    let ours = tree("one 2 3").await;
    for repository in [&new, &Repository { version: OLDEST_GIT, ..new.clone() }] {
        let apart = repository.merge(&base, &ours, &tree("1 2 three").await).await.unwrap();
        assert_eq!(apart, (tree("one 2 three").await, None));
        let clash = repository.merge(&base, &ours, &tree("uno 2 3").await).await.unwrap();
        assert_eq!(clash.1.unwrap(), ["a"]);
    }
}

#[cfg(feature = "cli")]
#[tokio::test]
async fn a_new_repository_holds_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), "a").unwrap();
    let repository = Repository::init(folder.path()).await.unwrap();
    assert_eq!(repository.git().subcommand("ls-tree --name-only main").line().await.unwrap(), "a");
    assert!(repository.uncommitted().await.unwrap().is_empty());
}
