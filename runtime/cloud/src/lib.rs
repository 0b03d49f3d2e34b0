//! S3, Azure and Google storage, through `object_store`. Credentials, regions and endpoints come from the environment,
//! under the names that each cloud's own tools use.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use bytes::Bytes;
use firesteel_storage::{Bucket, Kind, Version};
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path as Key;
use object_store::{Error, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig, WriteMultipart};
use tokio::runtime::Runtime;

const PART_BYTES: usize = 16 << 20;
const UPLOADS_AT_ONCE: usize = 4;

/// Whether URLs that start `scheme://` name a cloud's bucket.
pub fn is_cloud(scheme: &str) -> bool {
    matches!(scheme, "s3" | "s3a" | "s3n" | "gs" | "az" | "abfs" | "abfss" | "wasbs")
}

/// `authority` is what follows `scheme://`, up to the first slash. Nothing is contacted yet.
pub fn connect(scheme: &str, authority: &str) -> io::Result<Arc<dyn Bucket>> {
    let retry = RetryConfig { max_retries: 5, retry_timeout: Duration::from_secs(60), ..RetryConfig::default() };
    let store: Arc<dyn ObjectStore> = match (scheme, authority.split_once('@')) {
        ("gs", _) => {
            Arc::new(GoogleCloudStorageBuilder::from_env().with_bucket_name(authority).with_retry(retry).build()?)
        }
        ("s3" | "s3a" | "s3n", _) => {
            Arc::new(AmazonS3Builder::from_env().with_bucket_name(authority).with_retry(retry).build()?)
        }
        (_, None) => {
            Arc::new(MicrosoftAzureBuilder::from_env().with_container_name(authority).with_retry(retry).build()?)
        }
        (_, Some(_)) => Arc::new(
            MicrosoftAzureBuilder::from_env().with_url(format!("abfss://{authority}")).with_retry(retry).build()?,
        ),
    };
    Ok(Arc::new(Cloud(store)))
}

struct Cloud(Arc<dyn ObjectStore>);

/// Runs `work` on threads of our own, so that the caller may be inside another program's async runtime.
fn wait<T: Send + 'static>(work: impl Future<Output = io::Result<T>> + Send + 'static) -> io::Result<T> {
    static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| tokio::runtime::Builder::new_multi_thread().enable_all().build());
    let (sender, receiver) = mpsc::channel();
    runtime.as_ref().map_err(io::Error::other)?.spawn(async move { sender.send(work.await).is_ok() });
    receiver.recv().map_err(io::Error::other)?
}

/// Takes the key as it is: partition folders have their own escapes.
fn parse(key: &str) -> io::Result<Key> {
    Key::parse(key).map_err(io::Error::other)
}

fn version(object: &ObjectMeta) -> Version {
    Version { size: object.size, modified: object.last_modified.into() }
}

impl Bucket for Cloud {
    fn version(&self, key: &str) -> io::Result<Option<Version>> {
        let (store, key) = (self.0.clone(), parse(key)?);
        wait(async move {
            match store.head(&key).await {
                Err(Error::NotFound { .. }) => Ok(None),
                found => Ok(Some(version(&found?))),
            }
        })
    }

    fn children(&self, folder: &str) -> io::Result<Vec<(OsString, Kind)>> {
        let (store, folder) = (self.0.clone(), parse(folder)?);
        wait(async move {
            let listed = store.list_with_delimiter(Some(&folder)).await?;
            // Some tools mark a folder with an empty object of its own name.
            let files = listed.objects.iter().filter(|object| object.location != folder);
            let files = files.map(|object| (&object.location, Kind::File(version(object))));
            let children = listed.common_prefixes.iter().map(|prefix| (prefix, Kind::Folder)).chain(files);
            Ok(children.filter_map(|(key, kind)| Some((key.filename()?.into(), kind))).collect())
        })
    }

    fn read(&self, key: &str, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
        let (store, key, ranges) = (self.0.clone(), parse(key)?, ranges.to_vec());
        wait(async move { Ok(store.get_ranges(&key, &ranges).await?) })
    }

    fn write(&self, key: &str, bytes: Vec<u8>) -> io::Result<()> {
        let (store, key) = (self.0.clone(), parse(key)?);
        wait(async move { Ok(store.put(&key, bytes.into()).await.map(drop)?) })
    }

    fn upload(&self, files: &[(&Path, String)]) -> io::Result<()> {
        let uploads = files.iter().map(|(path, key)| Ok(upload(self.0.clone(), path.to_path_buf(), parse(key)?)));
        let uploads = uploads.collect::<io::Result<Vec<_>>>()?;
        wait(stream::iter(uploads).buffer_unordered(UPLOADS_AT_ONCE).try_collect())
    }

    fn delete(&self, keys: Vec<String>) -> io::Result<()> {
        let keys = keys.iter().map(|key| parse(key)).collect::<io::Result<Vec<_>>>()?;
        let mut deletions = self.0.delete_stream(stream::iter(keys).map(Ok).boxed());
        wait(async move {
            while let Some(deletion) = deletions.next().await {
                if !matches!(deletion, Err(Error::NotFound { .. })) {
                    deletion?;
                }
            }
            Ok(())
        })
    }
}

async fn upload(store: Arc<dyn ObjectStore>, path: PathBuf, key: Key) -> io::Result<()> {
    let mut file = File::open(path)?;
    let mut next_part = || {
        let mut part = Vec::new();
        file.by_ref().take(PART_BYTES as u64).read_to_end(&mut part).map(|_| part)
    };
    let mut part = next_part()?;
    if part.len() < PART_BYTES {
        return Ok(store.put(&key, part.into()).await.map(drop)?);
    }
    let mut parts = WriteMultipart::new_with_chunk_size(store.put_multipart(&key).await?, PART_BYTES);
    while !part.is_empty() {
        parts.wait_for_capacity(UPLOADS_AT_ONCE).await?;
        parts.put(std::mem::replace(&mut part, next_part()?).into());
    }
    Ok(parts.finish().await.map(drop)?)
}
