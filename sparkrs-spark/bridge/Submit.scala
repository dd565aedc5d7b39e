// Cluster deploy mode: packs the binary into the bridge's jar, and submits that.
package org.apache.spark.sparkrs

import java.io.File
import java.nio.file.{FileSystems, Files, Paths}
import java.util.Base64

import org.apache.logging.log4j.Level
import org.apache.logging.log4j.core.config.Configurator

import org.apache.spark.deploy.SparkSubmit
import org.apache.spark.launcher.JavaModuleOptions
import org.apache.spark.util.Utils

/** How the bridge starts the driver. */
final case class Launch(folder: String, environment: Vector[(String, String)], arguments: Vector[String])

object Submit {
  val Binary = "sparkrs-driver"

  /** As one word, since Spark would expand the `{{…}}` and `$…` in arguments of the user's. */
  private def encode(launch: Launch): String = Base64.getUrlEncoder.encodeToString(Utils.serialize(launch))

  def decode(word: String): Launch = Utils.deserialize[Launch](Base64.getUrlDecoder.decode(word), getClass.getClassLoader)

  /** The arguments are the master, the name, a copy of the bridge's jar, the binary, and the binary's own. */
  def main(arguments: Array[String]): Unit = {
    val Array(master, name, jar, binary) = arguments.take(4)
    val archive = FileSystems.newFileSystem(Paths.get(jar), null: ClassLoader)
    Files.copy(Paths.get(binary), archive.getPath(Binary))
    archive.close()

    val passed = Vector("MASTER", "MEMORY_LIMIT", "SPILL_DIR", "OPTIMIZE", "REPORT").map("SPARKRS_" + _)
    val environment = passed.flatMap(name => sys.env.get(name).map(name -> _))
    val launch = Launch(new File("").getAbsolutePath, environment, arguments.drop(4).toVector)

    // A standalone Spark 3 starts its drivers without the options that Java 17 needs.
    val options = "spark.driver.extraJavaOptions"
    val own = Option(Utils.getDefaultPropertiesFile()).flatMap(Utils.getPropertiesFromFile(_).get(options))
    val standalone = Vector(
      s"$options=${JavaModuleOptions.defaultModuleOptions()} ${own.getOrElse("")}",
      "spark.master.rest.enabled=false",
      "spark.standalone.submit.waitAppCompletion=true"
    ).filter(_ => master.startsWith("spark://")).flatMap(Vector("--conf", _))

    // Only the log tells how a standalone driver ended.
    Configurator.setLevel("org.apache.spark.deploy.ClientEndpoint", Level.INFO)
    val main = Vector("--class", "org.apache.spark.sparkrs.Bridge", new File(jar).toURI.toString, encode(launch))
    SparkSubmit.main((Vector("--master", master, "--deploy-mode", "cluster", "--name", name) ++ standalone ++ main).toArray)
  }
}
