import psutil

from tests.support.product import chain, step


def test_a_start_outlasts_the_loss_of_its_connection_to_temporal(own_product, project):
    own_product.start(chain(step("dev")), project).wait()
    psutil.Process(own_product.pid("temporal")).kill()
    assert own_product.start(chain(step("dev")), project).wait()["status"] == "awaiting-finalization"
