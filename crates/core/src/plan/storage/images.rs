//! Base images. One that was uploaded exists nowhere else, so its last copy is kept as a volume's is.

use super::Guard;
use crate::model::{Kind, Node, NodeName, ObjectKey, StorageNode, Text};
use crate::reason::StorageHold;

impl<'a> Guard<'a> {
    /// The images on the node of which no node that stays is known to have a whole copy.
    pub fn sole_images(self, node: &NodeName) -> impl Iterator<Item = &'a ObjectKey> + use<'a> {
        self.cluster.objects().storage_node(node).into_iter().flat_map(move |record| self.sole_images_of(record))
    }

    pub(super) fn sole_images_of(self, record: &'a StorageNode) -> impl Iterator<Item = &'a ObjectKey> + use<'a> {
        let objects = self.cluster.objects();
        let has_twin = move |image: &ObjectKey| {
            let others = objects.storage_nodes().filter(|other| other.reference != record.reference);
            others
                .filter(|other| {
                    objects.images_on(other).any(|(it, disk)| it == image && self.is_whole(it, disk, other))
                })
                .any(|other| self.haven(&other.name()).is_some())
        };
        objects.images_on(record).map(|(image, _)| image).filter(move |it| self.may_exist(it) && !has_twin(it))
    }

    /// Why the layer would not copy the node's sole images to another.
    pub(super) fn image_prospects(self, node: &Node) -> Result<(), StorageHold> {
        let Some(image) = self.sole_images(&node.name).next() else { return Ok(()) };
        let objects = self.cluster.objects();
        let can_give = node.conditions.ready
            && self.cluster.missing_rights.may_edit()
            && objects.storage_node(&node.name).is_some_and(|record| record.ready);
        let can_take = |other: &StorageNode| {
            other.name() != node.name && other.open && !other.disks.is_empty() && self.haven(&other.name()).is_some()
        };
        if can_give && objects.storage_nodes().any(can_take) {
            Ok(())
        } else {
            Err(StorageHold::LastImage(image.clone()))
        }
    }

    /// A dead node's record goes on naming an image that has been deleted.
    fn may_exist(self, image: &ObjectKey) -> bool {
        !self.cluster.views.is_current(Kind::BaseImage)
            || self.cluster.objects().base_image(image).is_some()
            || self.cluster.unreadable().any(|(kind, key, _)| kind == Kind::BaseImage && key == image)
    }

    /// A record names an image from the start of its transfer. That is all there is to go by where images are not served.
    fn is_whole(self, image: &ObjectKey, disk: &Text, record: &StorageNode) -> bool {
        let image = self.cluster.objects().base_image(image);
        record.sound_disks.contains(disk)
            && (self.cluster.views.is_absent(Kind::BaseImage) || image.is_some_and(|it| it.whole_on.contains(disk)))
    }
}
